"""Run the benchmarks, each in a process and a folder of its own, and print one table."""

import argparse
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from eval import bench

ROOT = Path(__file__).resolve().parents[2]
# The figures go through a file, so that nothing a library prints can spoil them.
MEASURE = """
import importlib, json, pathlib, sys
if __name__ == "__main__":
    figures = importlib.import_module(sys.argv[1]).measure()
    pathlib.Path(sys.argv[2]).write_text(json.dumps({name: float(figure) for name, figure in figures.items()}))
"""
KEPT = ("SEARCHOS_READER",)  # any other setting could point a benchmark at a paid model or the live web


def areas() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(bench.__path__) if not module.name.startswith("_"))


def run(area: str) -> dict[str, float] | None:
    """None if it failed, which it has then said on standard error."""
    variables = {name: text for name, text in os.environ.items() if name in KEPT or not name.startswith("SEARCHOS_")}
    variables["PYTHONPATH"] = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
    if closed_web := variables.get("CLOSED_WEB"):
        variables["CLOSED_WEB"] = str(Path(closed_web).resolve())
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "figures.json")
        command = [sys.executable, "-c", MEASURE, f"{bench.__name__}.{area}", str(result)]
        ended = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, check=False)
        figures: dict[str, float] | None = None if ended.returncode else json.loads(result.read_text())
    return figures


def table(results: dict[str, dict[str, float] | None]) -> str:
    lines = [("Area", "What", "Figure")]
    for area, figures in results.items():
        lines += [(area, name, f"{n:,.0f}" if abs(n) >= 1000 else f"{n:.3g}") for name, n in (figures or {}).items()]
        if not figures:
            lines.append((area, "FAILED" if figures is None else "skipped: it needs CLOSED_WEB", ""))
    a, b, c = (max(map(len, column)) for column in zip(*lines, strict=True))
    lines.insert(1, ("-" * a, "-" * b, "-" * (c - 1) + ":"))
    return "\n".join(f"| {area:{a}} | {what:{b}} | {figure:>{c}} |" for area, what, figure in lines)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m eval.bench", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"{', '.join(areas())} (default: all)")
    wanted = parser.parse_args(arguments).areas or areas()
    if unknown := [area for area in wanted if area not in areas()]:
        parser.error(f"there is no area {unknown[0]!r}; choose from {', '.join(areas())}")
    results = {}
    for area in wanted:
        print(f"Measuring {area}...", file=sys.stderr, flush=True)
        results[area] = run(area)
    print(table(results))
    return int(None in results.values())


if __name__ == "__main__":
    sys.exit(main())
