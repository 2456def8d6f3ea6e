"""`Column`, which says what is wanted and of which type, and the errors for a text that does not fit one."""

import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

from searchos_nb.errors import BadInput

ColumnType = Literal["text", "number", "integer", "date", "bool", "url", "list", "category"]

# A cell's value as it is stored. A date is ISO 8601 text cut to its precision: "2020", "2020-05" or "2020-05-03".
Data = str | int | float | bool | tuple[str, ...]

_ALIASES: dict[ColumnType, str] = {
    "text": "str string",
    "number": "float float32 float64 double decimal numeric",
    "integer": "int int32 int64",
    "date": "datetime datetime64 timestamp",
    "bool": "boolean",
    "url": "link uri",
    "list": "tuple set array",
    "category": "categorical enum choice",
}
_TYPES = {alias: kind for kind, aliases in _ALIASES.items() for alias in (kind, *aliases.split())}


class Unreadable(ValueError):
    """A text holds no value that fits the column. The message is a short reason for the user."""


class Mismatch(Unreadable):
    """The page's figure is not what the column asks for, such as one in another currency.

    No other reading of that figure may stand.
    """


class Doubt(Unreadable):
    """The text may hold the value, but something beside it is not understood or has two readings.

    Code does not guess. A judge may settle it.
    """

    def __init__(self, reason: str, otherwise: Data | None = None) -> None:
        super().__init__(reason)
        self.otherwise = otherwise  # the value, if what is in doubt turns out to change nothing


class OtherRate(Doubt, Mismatch):
    """The figure is given per something that the column does not name."""


@dataclass(frozen=True)
class Column:
    """Describes a column: what it holds, what a value must satisfy, and how it is shown.

    Args:
        name: Its heading.
        type: How text becomes a value. Python types such as `float`, and aliases such as "int", work too.
        unit: The unit that values are converted to. By default it is read from the name, as in "Area (km²)".
        format: How reports and Excel files write a value, such as ",.1f" or "D MMMM YYYY".
        description: What the column means, for the model.
        minimum: Lower values are refused. For a date, give a year.
        maximum: Higher values are refused.
        choices: The values that a category, text or list column allows.
        label: What the pages call this column, if that differs from its name.
        formula: A DuckDB expression over other columns. The column is then computed instead of looked up.
        hidden: True fills the column but leaves it out of `df`.
        decimals: The decimal places that `df` rounds to. -3 rounds to thousands.
        blank: What reports and Excel files write where there is no value, such as "N/A".

    Example:
        s.add_column(searchos.Column("Elevation (m)", "integer", minimum=0))
    """

    name: str
    type: ColumnType = "text"
    unit: str | None = None  # left out, it is read from the name's bracket: "Area (km²)"
    format: str | None = None  # how a value is written out; the DataFrame stays typed
    description: str = ""
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
    label: str | None = None  # the label that pages give it, where that differs from the name
    formula: str | None = None  # a DuckDB expression over other columns' names: 'round("People" / "Area", 1)'
    hidden: bool = False  # it is filled, and left out of `df`
    decimals: int | None = None  # that `df` rounds a number to; -3 rounds to thousands
    blank: str | None = None  # how reports write a cell that has no value

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise BadInput(f"A column needs a name, as text, not {self.name!r}.")
        tidy = {
            "type": self._type(),
            "unit": self._text("unit") or None,
            "format": self._format(),
            "description": self._text("description"),
            "minimum": self._bound("minimum"),
            "maximum": self._bound("maximum"),
            "choices": self._choices(),
            "label": self._text("label") or None,
            "formula": self._text("formula") or None,
            "decimals": self._decimals(),
            "hidden": bool(self.hidden),
            "blank": self._text("blank") or None,
        }
        for field, value in tidy.items():
            object.__setattr__(self, field, value)
        self._check_fit()

    def __hash__(self) -> int:
        return hash(self.name)  # columns are keys of caches that are asked for every cell, and all fields take long

    @property
    def numeric(self) -> bool:
        """Whether the column's type is "number" or "integer"."""
        return self.type in ("number", "integer")

    @property
    def format_parts(self) -> tuple[str, str, str]:
        """`format` in three parts: for "${:,.2f} a month" they are "$", ",.2f" and " a month"."""
        parts = re.fullmatch(r"([^{}]*)\{:?([^{}]*)\}([^{}]*)", self.format or "")
        return (parts[1], parts[2], parts[3]) if parts else ("", self.format or "", "")

    def _refuse(self, advice: str) -> BadInput:
        return BadInput(f"Column {self.name!r}: {advice}.")

    def _type(self) -> ColumnType:
        name = str(getattr(self.type, "__name__", self.type)).strip().lower().partition("[")[0]
        if name not in _TYPES:
            raise self._refuse(f"{name!r} is not a type. Use one of {', '.join(get_args(ColumnType))}")
        return _TYPES[name]

    def _text(self, field: str) -> str:
        value = getattr(self, field)
        if not isinstance(value, str | None):
            raise self._refuse(f"give {field} as text, not {value!r}")
        return (value or "").strip()

    def _format(self) -> str | None:
        stripped = self._text("format")
        return (self.format if self._type() == "list" else stripped) or None  # a separator's spaces count

    def _decimals(self) -> int | None:
        if self.decimals is not None and not (isinstance(self.decimals, numbers.Integral) and abs(self.decimals) <= 15):
            raise self._refuse(f"give decimals as a whole number from -15 to 15, not {self.decimals!r}")
        return None if self.decimals is None else int(self.decimals)

    def _bound(self, field: str) -> float | None:
        value = getattr(self, field)
        if value is None:
            return None
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise self._refuse(f"give {field} as a number (for dates, a year), not {value!r}")
        return float(value)

    def _choices(self) -> tuple[str, ...]:
        given: object = () if self.choices is None else self.choices
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise self._refuse(f"give choices as a list, such as ['public', 'private'], not {given!r}")
        return tuple(dict.fromkeys(str(choice).strip() for choice in given))

    def _check_fit(self) -> None:
        bounds = [bound for bound in (self.minimum, self.maximum) if bound is not None]
        if bounds and not (self.numeric or self.type == "date"):
            raise self._refuse("minimum and maximum need the type number, integer or date")
        if bounds != sorted(bounds):
            raise self._refuse("its minimum is above its maximum")
        if self.choices and self.type not in ("text", "category", "list"):
            raise self._refuse("choices need the type category, text or list")
        if self.numeric and re.search(r"\d{3}", self.format_parts[1]):
            raise self._refuse("its format asks for too many digits")
        if self.format and self.numeric:
            try:
                format(1 if self.type == "integer" else 1.0, self.format_parts[1])
            except ValueError:
                raise self._refuse(f"{self.format!r} is no format for a {self.type}. Try ',.1f' or ',.0f'") from None


def is_number_or_date(column: Column) -> bool:
    """Whether code works out the column's values from a page's words, instead of copying those."""
    return column.numeric or column.type == "date"


def as_read(column: Column) -> Column:
    """Return the column without the fields that only say how it is shown."""
    return replace(column, format=None, hidden=False, decimals=None, blank=None)
