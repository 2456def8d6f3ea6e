"""A column: what is wanted, of which type, and what a value must satisfy."""

from dataclasses import dataclass
from typing import Literal

ColumnType = Literal["text", "number", "integer", "date", "bool", "url", "list", "category"]

# A cell's value as it is stored. A date is ISO 8601 text cut to its precision: "2020", "2020-05" or "2020-05-03".
Data = str | int | float | bool | tuple[str, ...]


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType = "text"
    unit: str | None = None  # left out, it is read from the name's bracket: "Area (km²)"
    format: str | None = None  # how a value is written out; the DataFrame stays typed
    description: str = ""
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
