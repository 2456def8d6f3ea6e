"""Exporting a session to a file that keeps its citations. Text from pages stays text in every format."""

import csv
import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from searchos_nb.collector import collector_paused
from searchos_nb.errors import BadInput, StorageError
from searchos_nb.report.content import ReportContent
from searchos_nb.report.rendering import html_page, markdown
from searchos_nb.report.sharing import Sharing, printable
from searchos_nb.report.tables import ExportTables, converted_rows, flat, plain, with_unique_names
from searchos_nb.report.workbook import write_workbook
from searchos_nb.state import State, evidence_graph, sampling

LOG_IN_A_ZIP = "session.db"

_SIGNS = "=+\\-@＝＋－＠"
# Where a cell would begin with a sign: at the start, or after anything at which a spreadsheet may split the text.
_FORMULA = re.compile(rf"""(^|[;|\t\n])(?=[^\S\t\n]*["\s]*[{_SIGNS}])""")
_NUMBER = re.compile(r"[-+]([$€£¥]?[\d.,' ]*\d([eE][-+]?\d+)? ?[%$€£¥]?)?|--")  # or a dash for a gap


def _write_markdown(state: State, sharing: Sharing, path: Path) -> None:
    path.write_text(markdown(ReportContent(state, sharing)), encoding="utf-8")


def _write_html(state: State, sharing: Sharing, path: Path) -> None:
    path.write_text(html_page(ReportContent(state, sharing)), encoding="utf-8")


def _write_csv(tables: ExportTables, sharing: Sharing, path: Path) -> None:
    """Write CSV in which no spreadsheet finds a formula, whichever separator it takes the file to have."""
    table = tables.cited_table(sharing)
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        minimal, quoting = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_ALL)
        minimal.writerow(map(_csv_cell, table.columns))
        for row, line in enumerate(converted_rows(table, _csv_cell)):
            originals = (tables.originals.get((row, column)) for column in range(len(line)))
            cells = [_csv_cell(own.text) if own else text for own, text in zip(originals, line, strict=True)]
            # Split at semicolons, the line is one cell, and -1,2+cmd would be a formula. -1,"2+cmd" is none.
            writer = quoting if cells[0].startswith(("-", "+")) else minimal
            writer.writerow(cells)


def _csv_cell(value: Any) -> str:
    if (value := flat(value)) is None:
        return ""
    text = printable(str(value))
    return text if isinstance(value, int | float) or _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def _write_parquet(tables: ExportTables, sharing: Sharing, path: Path) -> None:
    table = tables.cited_table(sharing)
    pd.DataFrame({name: _for_parquet(column) for name, column in table.items()}).to_parquet(path, index=False)


def _for_parquet(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return the column with its dtype, or else as plain values, or else as text: whichever Parquet can hold."""
    import pyarrow as pa

    def plain_values() -> "pd.Series[Any]":
        return pd.Series([plain(value) for value in column], dtype=object)

    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):  # Parquet keeps no categories of intervals, as `pd.cut` makes them
        with suppress(ValueError):  # two may have become one
            column = column.cat.rename_categories([plain(name) for name in dtype.categories])
    has_controls = dtype.kind in "OU" and any(_has_controls(value) for value in column)
    keeps_dtype = not (has_controls or pd.api.types.is_object_dtype(dtype))
    for choice in (column.copy, plain_values) if keeps_dtype else (plain_values,):
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            values = choice()
            pd.read_parquet(io.BytesIO(values.to_frame("column").to_parquet(index=False)))
            return values
    return plain_values().map(str, na_action="ignore").astype("string")


def _has_controls(value: Any) -> bool:
    return isinstance(value, str | list | dict) and plain(value) != value


def _write_json(tables: ExportTables, sharing: Sharing, path: Path) -> None:
    def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
        names = list(frame.columns)
        return [dict(zip(names, line, strict=True)) for line in converted_rows(frame, plain)]

    state = tables.state
    rows = records(with_unique_names(tables.table))
    computed = set(map(state.plan.column_name, state.plan.formulas))

    def citations(place: int) -> dict[str, int | list[int]]:
        cited: dict[str, int | list[int]] = {}
        for name, findings in tables.findings.items():
            if grounds := findings[place]:
                cited[printable(str(name))] = [finding.id for finding in grounds] if name in computed else grounds[0].id
        return cited

    whole: dict[str, Any] = {
        "question": printable(sharing.text(state.request.question)),
        "status": state.status,
        "stop_reason": printable(sharing.text(state.reason)),
        "notes": [printable(sharing.text(note)) for note in state.notes],
    }
    if measured := sampling.accuracy(state):
        whole["accuracy"] = measured._asdict()
    whole["columns"] = plain([asdict(state.plan.columns[column]) for column in state.plan.shown_columns])
    whole["rows"] = rows
    whole["citations"] = [citations(place) for place in range(len(rows))]
    whole["evidence"] = records(tables.evidence())
    path.write_bytes(msgspec.json.format(msgspec.json.encode(whole), indent=1))


def _write_graphml(state: State, sharing: Sharing, path: Path) -> None:
    import networkx as nx

    coverage = state.coverage
    graph = evidence_graph(coverage, address=cache(lambda url: printable(sharing.address(url))))
    graph.remove_nodes_from(f"finding:{f.id}" for f in coverage.findings.values() if not sharing.shows(f))
    graph.remove_nodes_from([node for node in nx.isolates(graph) if graph.nodes[node]["kind"] == "source"])
    for node, attributes in graph.nodes(data=True):
        if attributes["kind"] == "finding":
            finding = coverage.findings[int(node.removeprefix("finding:"))]
            attributes["label"] = attributes["label"].replace(finding.raw, sharing.raw(finding))
            attributes["quote"] = sharing.quote(finding)
            attributes["value"] = str(flat(sharing.value(finding.value)))  # an attribute has one type for all nodes
        elif attributes["kind"] == "computed":
            attributes["value"] = str(flat(sharing.value(attributes["value"])))
        attributes["label"] = sharing.text(attributes["label"])
        attributes.update({name: printable(text) for name, text in attributes.items() if isinstance(text, str)})
    nx.write_graphml(graph, path)


_STATE_WRITERS = {".md": _write_markdown, ".html": _write_html, ".graphml": _write_graphml}
_TABLE_WRITERS = {".xlsx": write_workbook, ".csv": _write_csv, ".parquet": _write_parquet, ".json": _write_json}
FORMATS = (".md", ".html", *_TABLE_WRITERS, ".graphml", ".zip")


def export(
    state: State,
    sharing: Sharing,
    path: Path,
    tables_of: Callable[[State], ExportTables],
    write_session: Callable[[Path], None],
) -> None:
    """Write a session's state to `path`, in the format that its suffix names.

    An earlier file of that name is replaced only once the new one is whole. For a ZIP, `write_session` puts the
    session's own files in the folder that it is given.
    """
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise BadInput(f"Cannot tell a format from {path.name!r}. End the name in one of {', '.join(FORMATS)}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".searchos-", dir=path.parent) as folder, collector_paused():
            draft = Path(folder, f"export{suffix}")
            if suffix in _STATE_WRITERS:
                _STATE_WRITERS[suffix](state, sharing, draft)
            elif suffix in _TABLE_WRITERS:
                _TABLE_WRITERS[suffix](tables_of(state).shared(sharing), sharing, draft)
            else:
                _write_zip(tables_of(state).shared(sharing), sharing, draft, write_session)
            if path.is_file():
                shutil.copymode(path, draft)  # a file that was made private stays so
            draft.replace(path)
    except OSError as error:
        raise StorageError(f"Could not write {path}: {error.strerror or error}.") from error


def _write_zip(tables: ExportTables, sharing: Sharing, path: Path, write_session: Callable[[Path], None]) -> None:
    folder = path.with_name("members")
    folder.mkdir()
    write_session(folder)
    _write_html(tables.state, sharing, folder / "report.html")
    _write_csv(tables, sharing, folder / "table.csv")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in sorted(folder.iterdir(), key=lambda member: (member.name != LOG_IN_A_ZIP, member.name)):
            archive.write(member, member.name)
