"""The shapes of the model's replies. The prompts explain them, so the schemas stay small."""

from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from searchos_nb.state import Kind
from searchos_nb.values import ColumnType

Op = Literal["=", "!=", "<", "<=", ">", ">=", "contains", "lacks", "present"]


class NewColumn(BaseModel):
    name: str
    type: ColumnType = "text"
    unit: str = ""
    format: str = ""
    description: str = ""
    keywords: str = ""
    minimum: float | None = None
    maximum: float | None = None
    hidden: bool = False


class Bound(BaseModel):
    column: str
    op: Op
    value: str = ""


class Ranking(BaseModel):
    column: str = ""
    descending: bool = False
    limit: int | None = None


class Lookup(BaseModel):
    key: list[str]
    columns: list[str]


class Draft(BaseModel):
    kind: Kind = "table"
    scope: str = ""
    columns: list[NewColumn] = []
    key: list[str] = []
    rows: list[list[str]] = []
    conditions: list[Bound] = []
    ranking: Ranking | None = None
    lookups: list[Lookup] = []
    queries: list[str] = []
    row_query: str = ""


class Change(BaseModel):
    add_columns: list[NewColumn] = []
    drop_columns: list[str] = []
    reread_columns: list[str] = []
    conditions: list[Bound] | None = None
    ranking: Ranking | None = None
    add_rows: list[list[str]] = []
    drop_rows: list[str] = []
    queries: list[str] = []
    block: list[str] = []
    guidance: str = ""
    reply: str = ""


class Take(BaseModel):
    column: str
    slot: str
    pattern: str = ""
    unit: str = ""


class Test(BaseModel):
    slot: str
    pattern: str = ""
    type: Literal["text", "number", "date"] = "text"
    op: Op | Literal["ascending", "descending"]
    value: str = ""


class Rule(BaseModel):
    source: str
    each: str = ""
    take: list[Take]
    tests: list[Test] = []
    limit: int | None = None


class Quote(BaseModel):
    column: str
    part: str
    raw: str
    value: str = ""


class RowQuote(Quote):
    row: str = ""


class RowReading(BaseModel):
    about: Literal["this row", "many rows", "something else"]
    rules: list[Rule] = []
    quotes: list[RowQuote] = []
    look_for: str = ""


class ListReading(BaseModel):
    rules: list[Rule] = []
    rows: list[list[Quote]] = []
    complete: bool = False
    look_for: str = ""
    follow: list[str] = []
    queries: list[str] = []


def quotes_among(columns: list[str], parts: list[str]) -> type[BaseModel]:
    fields: dict[str, Any] = {"column": Literal[tuple(columns)], "part": Literal[tuple(parts)], "raw": str}
    quote = create_model("Quote", **fields)
    return create_model("Quotes", quotes=(list[quote], Field(max_length=len(columns))))  # type: ignore[valid-type]
