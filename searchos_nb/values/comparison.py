"""Whether two values agree, and which says more."""

import math
import re
from decimal import Decimal
from typing import Literal

from searchos_nb.values.column import Column, Data
from searchos_nb.values.figures import find_figures
from searchos_nb.values.names import holds_years
from searchos_nb.values.texts import identity
from searchos_nb.values.units import measure_of
from searchos_nb.values.words import fold

Relation = Literal["same", "finer", "coarser", "different"]

# Below this, final zeros are taken as exact: 2,000 seats are not 2,004.
_ROUNDED_FROM = 10_000
# A float has forgotten whether it was "3" or "3.0", so no rounding is assumed to hide more than this share.
_WIDEST_GAP = 0.05


def compare(a: Data, b: Data, column: Column, *, raws: tuple[str, str] = ("", "")) -> Relation:
    """How `a` stands to `b`. `raws`, the texts that they were read from, tell how far each number was rounded."""
    if a == b:
        return "same"
    if column.numeric and isinstance(a, int | float) and isinstance(b, int | float):
        return _numbers(a, b, column, raws)
    if isinstance(a, tuple) and isinstance(b, tuple):
        first, second = ({_key(item) for item in items} for items in (a, b))
        return _relation(first >= second, second >= first)
    if column.type == "date":
        return _relation(str(a).startswith(str(b)), str(b).startswith(str(a)))
    if column.type == "url":
        return "same" if _address(str(a)) == _address(str(b)) else "different"
    # "Paris, France" says more than "Paris", but "New York" is not "York".
    x, y = _key(a), _key(b)
    return _relation(x == y or x.startswith((f"{y},", f"{y}(")), x == y or y.startswith((f"{x},", f"{x}(")))


def _relation(a_covers_b: bool, b_covers_a: bool) -> Relation:
    if a_covers_b:
        return "same" if b_covers_a else "finer"
    return "coarser" if b_covers_a else "different"


def _key(data: Data) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", fold(identity(data)))


def _address(url: str) -> tuple[str, str]:
    host, _, path = re.sub(r"^(?:https?://)?(?:www\.)?", "", url, flags=re.IGNORECASE).partition("/")
    return host.lower(), path.rstrip("/")


def _step(value: float, raw: str, column: Column) -> float:
    """The size of the last digit that was meant."""
    written, power = Decimal(repr(value)).normalize(), measure_of(column).power
    figures = find_figures(raw.replace("\xa0", " "))
    if len(figures) == 1 and figures[0].value and value:
        written, power = figures[0].value, figures[0].measure.power or power
    place = int(written.as_tuple().exponent)
    if place >= 0:
        rounded = abs(written.scaleb(power)) >= _ROUNDED_FROM
        place = int(written.normalize().as_tuple().exponent) if rounded else 0
    return abs(value * float(Decimal(1).scaleb(place) / written)) if written else 1.0


def _numbers(a: float, b: float, column: Column, raws: tuple[str, str]) -> Relation:
    if isinstance(a, float) and math.isclose(a, b, rel_tol=1e-14):
        return "same"
    gap = abs(a - b)
    if holds_years(column) or gap > _WIDEST_GAP * max(abs(a), abs(b)):
        return "different"
    step_a, step_b = _step(a, raws[0], column), _step(b, raws[1], column)
    if math.isclose(step_a, step_b) or gap > max(step_a, step_b) * 0.500001:
        return "different"
    return "finer" if step_a < step_b else "coarser"
