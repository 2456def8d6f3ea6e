"""Stating a page's figure in a column's unit."""

import math
import re
from decimal import Decimal

from searchos_nb.values.column import Column, Unreadable
from searchos_nb.values.figures import Figure
from searchos_nb.values.units import BARE, Measure, convert, measure_of, same_unit
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES

_LENGTH = re.compile(r"height|length|depth|width|elevation|altitude|distance|span|diameter|高|长|深|宽|海拔", re.I)
_LARGEST_INTEGER = 2**63 - 1


def stated(figure: Figure, text: str, heading: Measure, column: Column) -> Measure:
    """What the page says that a figure is counted in: its own words first, then its label's."""
    own, wanted = figure.measure, measure_of(column)
    letter = text[figure.end - 1]
    if own.unit == letter and letter in LETTER_MAGNITUDES and not own.power:
        attached = text[figure.end - 2].isdecimal()
        if (wanted or heading or letter != "m") and not (wanted.unit or heading.unit):
            if attached or wanted or letter == "B":
                own = Measure(LETTER_MAGNITUDES[letter])
        elif attached and not (wanted or heading or _LENGTH.search(column.name)):
            raise Unreadable('its "m" could be metres or millions')
    if not heading or own.unit:
        return own
    return Measure(own.power or heading.power, own.currency or heading.currency, heading.unit)


def fit(measure: Measure, column: Column) -> int:
    """How well a figure suits the column. The page's own figure in the column's unit is the best, at 0."""
    wanted = measure_of(column)
    if wanted.currency and measure.currency:
        return 0
    if wanted.unit and measure.unit:
        return 0 if same_unit(measure.unit, wanted.unit) else 1
    if wanted.unit or wanted.currency:
        return 2
    return 1 if measure.unit == "percent" else 0


def amount(figure: Figure, measure: Measure, column: Column, *, labelled: bool) -> tuple[int | float, bool]:
    """The figure's value in the column's unit, and whether code had to work it out."""
    wanted = measure_of(column)
    _check_kind(measure, wanted)
    power = measure.power - wanted.power
    if wanted.power and measure == BARE and abs(figure.value) < 10**wanted.power:
        if labelled and figure.value:
            raise Unreadable("the page does not give its magnitude")
        power = 0
    value = figure.value.scaleb(power)
    other_unit = bool(measure.unit and wanted.unit and not same_unit(measure.unit, wanted.unit))
    if other_unit:
        base = convert(float(figure.value.scaleb(measure.power)), measure.unit, wanted.unit)
        # More digits would claim a precision that the page does not have.
        digits = max(6, len(figure.value.as_tuple().digits) + 1, len(f"{abs(base):.0f}"))
        value = Decimal(f"{base:.{digits}g}").scaleb(-wanted.power)
    converted = other_unit or bool(power) or not figure.plain
    if not math.isfinite(value) or (column.type == "integer" and abs(value) > _LARGEST_INTEGER):
        raise Unreadable("it is too large")
    if column.type != "integer":
        return float(value) + 0.0, converted
    if value != value.to_integral_value() and not (other_unit or power < 0):
        raise Unreadable("it is not a whole number")
    return round(value), converted


def _check_kind(measure: Measure, wanted: Measure) -> None:
    if measure.currency and wanted.currency:
        if not measure.currency & wanted.currency:
            raise Unreadable("it is in another currency")
        if measure.unit and wanted.unit and measure.unit != wanted.unit:
            raise Unreadable("it is a price for another period or amount")
    elif measure.currency and wanted.unit:
        raise Unreadable("it is a sum of money")
    elif wanted.currency and measure.unit and not measure.unit.startswith("1/"):
        if not (measure.unit == "pound" and "GBP" in wanted.currency):
            raise Unreadable("it is not a sum of money")
    elif wanted.power and not wanted.unit and measure.unit == "percent":
        raise Unreadable("it is a percentage")
