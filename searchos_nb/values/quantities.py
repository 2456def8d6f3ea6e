"""Stating a page's figure in a column's unit."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from enum import IntEnum

from searchos_nb.values.column import Column, Mismatch, Unreadable
from searchos_nb.values.figures import Figure
from searchos_nb.values.rates import Rate, is_count, rebase
from searchos_nb.values.units import BARE, Measure, conversion, measure_of, same_unit, spelled
from searchos_nb.values.vocabulary import LETTER_MAGNITUDES

_LENGTH = re.compile(r"height|length|depth|width|elevation|altitude|distance|span|diameter|高|长|深|宽|海拔", re.I)
_PROFIT = re.compile(r"profit|income|earnings|result|ebit", re.IGNORECASE)
_SIGNED = re.compile(rf"{_PROFIT.pattern}|margin|growth|change|return|balance|cash ?flow", re.IGNORECASE)
_LOSS = re.compile(r"\bloss(?: of|:)? $", re.IGNORECASE)
_LARGEST_INTEGER = 2**63 - 1


class Fit(IntEnum):
    """How well a figure suits a column, best first."""

    EXACT = 0
    CONVERTIBLE = 1
    FOREIGN = 2  # ahead of the rest, so that "580 m (12)" is refused as an area and not read as 12
    UNSTATED = 3
    YEAR = 4


def stated(figure: Figure, text: str, heading: Measure, column: Column) -> Measure:
    """What the page says that a figure is counted in: its own words first, then its label's."""
    own, wanted = figure.measure, measure_of(column)
    letter = text[figure.end - 1]
    if own.unit == letter and letter in LETTER_MAGNITUDES and not own.power:
        attached = text[figure.end - 2].isdecimal()
        counted = not (wanted.unit or heading.unit)
        if counted and (wanted or heading or letter == "B" or (attached and letter != "m")):
            own = Measure(LETTER_MAGNITUDES[letter])
        elif counted and attached and not _LENGTH.search(column.name):
            raise Unreadable('its "m" could be metres or millions')
    if not heading or own.unit:
        return own
    return Measure(own.power or heading.power, own.currency or heading.currency, heading.unit)


def signed(figure: Figure, text: str, measure: Measure, column: Column) -> Figure:
    """Accounts write a negative figure in brackets, with its minus behind it, or as a loss."""
    if figure.value <= 0:
        return figure
    before, after = text[: figure.start].lstrip(), text[figure.end :].rstrip()
    if measure.currency or measure_of(column).currency or _SIGNED.search(column.name):
        if (before, after) in (("(", ")"), ("(", ")%"), ("", "-")):
            start, end = figure.start - len(before), figure.end + len(after)
            return replace(figure, value=-figure.value, start=start, end=end, plain=False)
        loss = _LOSS.search(text, max(0, figure.start - 10), figure.start)
        if loss and _PROFIT.search(column.name):
            return replace(figure, value=-figure.value, start=loss.start(), plain=False)
    return figure


def fit(measure: Measure, column: Column) -> Fit:
    wanted = measure_of(column)
    if _mismatch(measure, wanted):
        return Fit.FOREIGN
    if wanted.currency:
        return Fit.EXACT if measure.currency else Fit.UNSTATED
    if wanted.unit and measure.unit:
        return Fit.EXACT if same_unit(measure.unit, wanted.unit) else Fit.CONVERTIBLE
    return Fit.UNSTATED if wanted.unit or measure.unit == "percent" else Fit.EXACT


def amount(
    figure: Figure, measure: Measure, column: Column, rate: Rate | None, *, labelled: bool
) -> tuple[int | float, bool]:
    """The figure's value in the column's unit, and whether code had to work it out."""
    wanted = measure_of(column)
    if reason := _mismatch(measure, wanted):
        raise Mismatch(reason)
    if (measure.currency or measure.unit not in ("", "percent")) and is_count(column, measure):
        raise Mismatch(f"it is {f'in {spelled(measure.unit)}' if measure.unit else 'a sum of money'}, not a count")
    power = measure.power - wanted.power
    if wanted.power and measure == BARE and abs(figure.value) < 10**wanted.power:
        if labelled and figure.value:
            raise Unreadable("the page does not give its magnitude")
        power = 0
    value = figure.value.scaleb(power)
    other_unit = bool(measure.unit and wanted.unit and not same_unit(measure.unit, wanted.unit))
    if other_unit and (line := conversion(measure.unit, wanted.unit)):
        base = float(figure.value.scaleb(measure.power)) * line[0] + line[1]
        # More digits would claim a precision that the page does not have.
        digits = max(6, len(figure.value.as_tuple().digits) + 1, len(f"{abs(base):.0f}"))
        value = Decimal(f"{base:.{digits}g}").scaleb(-wanted.power)
    if shift := rebase(rate, measure, column):
        value, power = value.scaleb(shift), power + shift
    converted = other_unit or bool(power) or not figure.plain
    if not math.isfinite(value) or (column.type == "integer" and abs(value) > _LARGEST_INTEGER):
        raise Unreadable("it is too large")
    if column.type != "integer":
        return float(value) + 0.0, converted
    if value != value.to_integral_value() and not (other_unit or power < 0):
        raise Unreadable("it is not a whole number")
    return round(value), converted


def _mismatch(measure: Measure, wanted: Measure) -> str:
    """Why a figure is of another kind than the column wants, if it is."""
    if measure.currency and wanted.currency:
        if not measure.currency & wanted.currency:
            return "it is in another currency"
        if measure.unit and wanted.unit and measure.unit != wanted.unit:
            return "it is a price for another period or amount"
    elif measure.currency and wanted.unit:
        return "it is a sum of money"
    elif wanted.currency and measure.unit:
        sterling = measure.unit == "pound" and "GBP" in wanted.currency
        if not (sterling or measure.unit == wanted.unit or same_unit(measure.unit, "1")):
            return "it is not a sum of money"
    elif measure.unit and wanted.unit:
        if not (same_unit(measure.unit, wanted.unit) or conversion(measure.unit, wanted.unit)):
            return f"it is in {spelled(measure.unit)}, not {spelled(wanted.unit)}"
    elif wanted.power and measure.unit == "percent":
        return "it is a percentage"
    return ""
