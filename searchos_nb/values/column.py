"""A column: what is wanted, of which type, and what a value must satisfy."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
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
    """The page says that its figure is not what the column asks for, so no other reading of it may stand."""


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
    label: str | None = None  # the label that pages give it, where that differs from the name

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise BadInput(f"A column needs a name, as text, not {self.name!r}.")
        tidy = {
            "type": self._type(),
            "unit": self._text("unit") or None,
            "format": self._text("format") or None,
            "description": self._text("description"),
            "minimum": self._bound("minimum"),
            "maximum": self._bound("maximum"),
            "choices": self._choices(),
            "label": self._text("label") or None,
        }
        for field, value in tidy.items():
            object.__setattr__(self, field, value)
        self._check_fit()

    @property
    def numeric(self) -> bool:
        return self.type in ("number", "integer")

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
        if self.format and self.numeric:
            try:
                format(1 if self.type == "integer" else 1.0, self.format)
            except ValueError:
                raise self._refuse(f"{self.format!r} is no format for a {self.type}. Try ',.1f' or ',.0f'") from None
