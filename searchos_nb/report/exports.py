"""Files that keep the citations. Text from pages stays text in each."""

import csv
import re
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import networkx as nx
import pandas as pd

from searchos_nb.errors import BadInput, StorageError
from searchos_nb.report.digest import Digest
from searchos_nb.report.html import html_page
from searchos_nb.report.markdown import markdown
from searchos_nb.report.snapshot import Snapshot, flat, lines, named_once, plain
from searchos_nb.report.workbook import for_xml, write_workbook
from searchos_nb.state import evidence_graph

LOG_IN_A_ZIP = "session.db"

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def _markdown(snapshot: Snapshot, path: Path) -> None:
    path.write_text(markdown(Digest(snapshot.state)), encoding="utf-8", errors="replace")


def _html(snapshot: Snapshot, path: Path) -> None:
    path.write_text(html_page(Digest(snapshot.state)), encoding="utf-8", errors="replace")


def _csv(snapshot: Snapshot, path: Path) -> None:
    def cell(value: Any) -> Any:
        value = flat(value)
        return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

    table = snapshot.cited_table()
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:  # Excel needs the mark
        csv.writer(file).writerows(map(cell, line) for line in (tuple(table.columns), *lines(table)))


def _parquet(snapshot: Snapshot, path: Path) -> None:
    import pyarrow as pa

    table = snapshot.cited_table()
    for name in (name for name, dtype in table.dtypes.items() if pd.api.types.is_object_dtype(dtype)):
        try:
            table[name] = table[name].map(plain)
            pa.array(table[name], from_pandas=True)
        except (pa.ArrowException, OverflowError):  # a Parquet column has one type
            table[name] = table[name].map(str, na_action="ignore").astype("string")
    table.to_parquet(path, index=False)


def _json(snapshot: Snapshot, path: Path) -> None:
    def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
        return [dict(zip(frame.columns, map(plain, line), strict=True)) for line in lines(frame)]

    state, rows = snapshot.state, records(named_once(snapshot.table))
    whole = {
        "question": state.request.question,
        "status": state.status,
        "stop_reason": state.reason,
        "notes": list(state.notes),
        "columns": [state.plan.columns[column] for column in state.plan.shown],
        "rows": rows,
        "citations": [
            {str(name): finding.id for name, findings in snapshot.findings.items() if (finding := findings[place])}
            for place in range(len(rows))
        ],
        "evidence": records(snapshot.evidence),
    }
    path.write_bytes(msgspec.json.format(msgspec.json.encode(whole, enc_hook=str), indent=1))


def _graphml(snapshot: Snapshot, path: Path) -> None:
    graph = evidence_graph(snapshot.state.coverage)
    for _, attributes in graph.nodes(data=True):
        if "value" in attributes:  # an attribute has one type for all nodes
            attributes["value"] = str(flat(attributes["value"]))
        attributes.update({name: for_xml(text) for name, text in attributes.items() if isinstance(text, str)})
    nx.write_graphml(nx.relabel_nodes(graph, for_xml), path)


_WRITERS: dict[str, Callable[[Snapshot, Path], None]] = {
    ".md": _markdown,
    ".html": _html,
    ".xlsx": write_workbook,
    ".csv": _csv,
    ".parquet": _parquet,
    ".json": _json,
    ".graphml": _graphml,
}
FORMATS = (*_WRITERS, ".zip")


def export(snapshot: Snapshot, path: Path, copy_log: Callable[[Path], None]) -> None:
    """The suffix picks the format. An earlier file of that name is replaced only by a whole one."""
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise BadInput(f"Cannot tell a format from {path.name!r}. End the name in one of {', '.join(FORMATS)}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".searchos-", dir=path.parent) as folder:
            draft = Path(folder, f"export{suffix}")
            if suffix == ".zip":
                _zip(snapshot, draft, copy_log)
            else:
                _WRITERS[suffix](snapshot, draft)
            draft.replace(path)
    except OSError as error:
        raise StorageError(f"Could not write {path}: {error.strerror or error}.") from error


def _zip(snapshot: Snapshot, path: Path, copy_log: Callable[[Path], None]) -> None:
    copy_log(path.with_name(LOG_IN_A_ZIP))
    _html(snapshot, path.with_name("report.html"))
    _csv(snapshot, path.with_name("table.csv"))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in (LOG_IN_A_ZIP, "report.html", "table.csv"):
            archive.write(path.with_name(name), name)
