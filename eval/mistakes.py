"""Lists the cells in which a session's table differs from the right answer."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from eval.folder import Folder
from eval.scorers import Gold, squeeze
from eval.scorers.taskfile import canonical
from searchos_nb.errors import BadInput
from searchos_nb.session import Session, load
from searchos_nb.values import Column, show

FIELDS = ("fault", "row", "column", "given", "gold", "quote", "url")


def session_of(folder: Folder, task: str, repeat: int = 1) -> Session:
    """Open the session of one attempt in a run."""
    workspace = folder.workspace(task, repeat)
    if not (logs := folder.logs(workspace)):
        raise BadInput(f"{folder.path} holds no session for attempt {repeat} at {task!r}.")
    return load(logs[-1].stem, home=workspace)


def mistakes(session: Session, gold: Gold) -> pd.DataFrame:
    """Where a session's table differs from the gold, with the quote behind each value.

    Values are compared as in a task file. WideSearch's tolerances and its judge accept some that are listed here.
    """
    return pd.DataFrame(_differences(session, gold.table()), columns=list(FIELDS)).astype("string")


def _differences(session: Session, gold: pd.DataFrame) -> Iterator[dict[str, Any]]:
    with session.read() as state:
        plan, value = state.plan, state.coverage.value
        shown = state.coverage.answer_rows() if plan.columns else []
        rows = {
            row.id: {plan.columns[c]: show(value(row, c), plan.columns[c]) for c in plan.shown_columns} for row in shown
        }
    names = _pair([plan.columns[column] for column in plan.shown_columns], list(gold.columns))
    key = [plan.columns[column] for column in plan.main.key if plan.columns[column] in names] if names else []
    chosen = session.evidence.query("chosen").to_dict("records")
    proofs = {(line["row"], line["column"]): {"quote": line["quote"], "url": line["url"]} for line in chosen}

    lines = gold.astype(object).where(gold.notna(), None).to_dict("records")
    wanted = {tuple(canonical(line[names[c]], c) for c in key) or place: line for place, line in enumerate(lines)}
    for row, cells in rows.items():
        label = ", ".join(cells[column] for column in key)
        line = wanted.pop(tuple(canonical(cells[column], column) for column in key), None)
        if line is None:
            yield {"fault": "extra row", "row": label} | proofs.get((row, key[0].name if key else ""), {})
            continue
        for column, name in names.items():
            if canonical(cells[column], column) != canonical(line[name], column):
                fault = {"fault": "wrong" if cells[column] else "blank", "row": label, "column": column.name}
                yield fault | {"given": cells[column], "gold": _text(line[name])} | proofs.get((row, column.name), {})
    for line in wanted.values():
        yield {"fault": "missing row", "row": ", ".join(str(line[n]) for n in [names[c] for c in key] or line)}


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _pair(columns: list[Column], names: list[Any]) -> dict[Column, Any]:
    """The gold's name for each column: the same one, or else the one in its place."""
    same = {column: name for column in columns for name in names if squeeze(name) == squeeze(column.name)}
    return (dict(zip(columns, names, strict=True)) if len(columns) == len(names) else {}) | same
