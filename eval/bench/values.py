"""The cost of reading a cell and of building a column."""

import time
import timeit
from collections.abc import Callable
from functools import partial

from searchos_nb.values import Column, read, to_array

_CELLS = {
    "text": ("Lake Geneva", Column("Lake")),
    "a number": ("1,234.5", Column("Value", "number")),
    "a date": ("3 May 2020", Column("Opened", "date")),
    "a figure in two units": ("580 km2 (224 sq mi)", Column("Area (km²)", "number")),
    "a figure to convert": ("224 sq mi", Column("Area (km²)", "number")),
}


def _seconds(work: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=3)) / number


def measure() -> dict[str, float]:
    figures = {
        f"reading {name} (µs of CPU)": _seconds(partial(read, *cell), 500) * 1e6 for name, cell in _CELLS.items()
    }
    numbers, dates = [n / 2 for n in range(20_000)], [f"{1900 + n % 100}-05-03" for n in range(20_000)]
    for name, values, column in (("numbers", numbers, Column("X", "number")), ("dates", dates, Column("X", "date"))):
        figures[f"an array of 20,000 {name} (ms of CPU)"] = _seconds(partial(to_array, values, column), 1) * 1e3
    return figures
