"""What a large session costs to fill, edit, list, open and export, in CPU time. Each size has a process of its own."""

import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import searchos
from eval.bench._measuring import cpu_seconds, peak_megabytes

COLUMNS = {"Employees": "integer", "Revenue": "number", "Offices": "integer", "Founded": "date", "City": "text"}
EXPORTS = ("xlsx", "csv", "parquet", "json", "html", "md", "graphml", "zip")
SHOW_HELP = "from searchos_nb.cli import main; main(['--help'])"
ROWS = 20_000
ROWS_A_FILE = 100_000
ABSENT = {"with a word that no file has": "Trader {}", "whose words all stand elsewhere": "Offices {}"}
REGIONS = ("Alpine", "Baltic", "Coastal", "Desert", "Eastern", "Forest", "Gulf", "Island", "Nordic", "Polar")
COUNTED = ("staff", "sales", "sites", "claims", "orders", "visits", "trucks", "patents", "clients")


def measure() -> dict[str, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        tenth, whole = pool.map(_costs, (ROWS // 10, ROWS), [EXPORTS] * 2)
        million = pool.submit(_costs, 10 * ROWS, ()).result()
        absent = dict(zip(ABSENT, pool.map(_half_absent, ABSENT.values()), strict=True))
        narrow, wide = pool.map(_wide, (9, 90))
    figures = {f"{ROWS:,} rows of 5 cells: {name}": cost for name, cost in whole.items()}
    figures |= {f"A million cells: {name}": cost for name, cost in million.items()}
    for kind, seconds in absent.items():
        figures[f"The cost of an absent key {kind}, over a present one's"] = 2 * seconds / whole["enrich (s)"] - 1
    growth = {name: whole[name] / tenth[name] for name in whole if name.startswith(("enrich", "export"))}
    return figures | {
        "enrich over pandas writing the table with openpyxl": whole["enrich (s)"] / whole["pandas' to_excel (s)"],
        "Its .xlsx export over the same": whole["export to .xlsx (s)"] / whole["pandas' to_excel (s)"],
        "Ten times the columns: the growth in time": wide[0] / narrow[0],
        "Ten times the columns: the growth in memory": wide[1] / narrow[1],
        "Ten times the rows: the growth in time, up to a million cells": million["enrich (s)"] / whole["enrich (s)"],
        "Ten times the rows: the worst growth in time, of enrich and the exports": max(growth.values()),
        "import searchos (s)": (ours := _start_seconds("import searchos")),
        "import searchos over import pandas": ours / _start_seconds("import pandas"),
        "searchos --help (s)": _start_seconds(SHOW_HELP),
    }


def _firms(rows: int) -> pd.DataFrame:
    days = pd.date_range("1900-01-01", periods=40_000).strftime("%Y-%m-%d")
    lines = ([f"Firm {n}", 100 + n, n * 1.25, 1 + n % 40, days[n % len(days)], f"Town {n % 500}"] for n in range(rows))
    return pd.DataFrame(lines, columns=["Firm", *COLUMNS])


def _options(folder: Path, firms: pd.DataFrame) -> dict[str, Any]:
    """For a run with no key on CSV files of these firms. A million cells are too many for one file."""
    (source := folder / "firms").mkdir()
    for start in range(0, len(firms), ROWS_A_FILE):
        firms[start : start + ROWS_A_FILE].to_csv(source / f"from-{start}.csv", index=False)
    return {"sources": [source], "home": folder / "workspace", "reader": str(folder / "none"), "effort": "max"}


def _costs(rows: int, exports: tuple[str, ...]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as top:
        folder, firms = Path(top), _firms(rows)
        options = _options(folder, firms)
        began = time.process_time()
        session = searchos.enrich(firms[["Firm"]], COLUMNS, **options).wait()
        costs = {"enrich (s)": time.process_time() - began, "peak memory until then (MB)": peak_megabytes()}
        began = time.process_time()
        for thread in threading.enumerate():
            if thread.name == "searchos-snapshot":
                thread.join()
        costs["writing its snapshot afterwards (s)"] = time.process_time() - began
        if session.df["Revenue"].tolist() != firms["Revenue"].tolist() or session.status != "done":
            raise RuntimeError("The run did not fill the table correctly, so its time means nothing.")

        def correct(row: int) -> None:
            session.set(row, "Offices", 77).wait()

        costs["df (s)"] = cpu_seconds(lambda: session.df)
        costs["set(), and its wait (ms)"] = 1e3 * statistics.median(
            cpu_seconds(partial(correct, row)) for row in range(5)
        )
        costs["undo() (ms)"] = 1e3 * statistics.median(cpu_seconds(lambda: session.undo().wait()) for _ in range(5))
        for suffix in exports:
            costs[f"export to .{suffix} (s)"] = cpu_seconds(partial(session.export, folder / f"result.{suffix}"))
        if exports:
            costs["pandas' to_excel (s)"] = cpu_seconds(
                partial(firms.to_excel, folder / "plain.xlsx", engine="openpyxl")
            )
        session.close()
        home = options["home"]
        with_it, without = (min(cpu_seconds(partial(searchos.history, at)) for _ in range(20)) for at in (home, folder))
        costs["its line in history() (ms)"] = 1e3 * (with_it - without)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return costs | pool.submit(_opening, session.id, home).result()


def _opening(session: str, home: Path) -> dict[str, float]:
    """What a session costs to open in a new process, as after a kernel's restart."""
    began = time.process_time()
    with closing(searchos.load(session, home=home)) as loaded:
        seconds = time.process_time() - began
        first = cpu_seconds(lambda: loaded.set(9, "Offices", 77).wait())
        return {"load() (s)": seconds, "the first set() after it (s)": first}


def _half_absent(name: str) -> float:
    """The seconds that `enrich` takes when every other key is one that the source lacks, named by a pattern."""
    with tempfile.TemporaryDirectory() as top:
        options = _options(Path(top), _firms(ROWS))
        keys = pd.DataFrame({"Firm": [f"Firm {n}" if n % 2 else name.format(n) for n in range(ROWS)]})
        began = time.process_time()
        with closing(searchos.enrich(keys, COLUMNS, **options).wait()) as session:
            seconds = time.process_time() - began
            if session.df["Revenue"].notna().tolist() != [n % 2 > 0 for n in range(ROWS)]:
                raise RuntimeError("The run did not fill just the rows that are present.")
        return seconds


def _wide(columns: int, rows: int = 2_000) -> tuple[float, float]:
    """The seconds and the megabytes that `enrich` takes for so many columns."""
    names = [f"{region} {thing}" for region in REGIONS for thing in COUNTED][:columns]
    firms = pd.DataFrame({name: range(place, place + rows) for place, name in enumerate(names)})
    firms.insert(0, "Firm", [f"Firm {n}" for n in range(rows)])
    with tempfile.TemporaryDirectory() as top:
        options = _options(Path(top), firms)
        searchos.enrich(firms[["Firm"]][:5], {names[0]: "integer"}, **options).wait().close()  # the imports
        began, before = time.process_time(), peak_megabytes()
        with closing(searchos.enrich(firms[["Firm"]], dict.fromkeys(names, "integer"), **options).wait()) as session:
            costs = time.process_time() - began, peak_megabytes() - before
            if session.df[names].to_numpy().tolist() != firms[names].to_numpy().tolist():
                raise RuntimeError("The run did not fill the table correctly, so its time means nothing.")
        return costs


def _start_seconds(program: str) -> float:
    """The least of several runs, with compiled files cached as they are after an installation."""
    code = f"import atexit, time; atexit.register(lambda: print(time.process_time())); {program}"
    with tempfile.TemporaryDirectory() as cache:
        command = [
            sys.executable,
            "-X",
            f"pycache_prefix={cache}",
            "-c",
            f"import sys; sys.dont_write_bytecode = False; {code}",
        ]
        return min(float(subprocess.check_output(command).split()[-1]) for _ in range(4))
