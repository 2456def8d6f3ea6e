"""A session's status, rows and evidence as JSON, in pages that fit a model's context."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import pandas as pd

from searchos_nb.errors import BadInput
from searchos_nb.report.tables import plain, with_unique_names
from searchos_nb.session import Session

ToolReply = dict[str, Any]

PAGE_CHARACTERS = 30_000  # desktop assistants cut or refuse a reply of some tens of thousands of tokens
MAX_NOTES = 20
EVIDENCE_COLUMNS = ["finding", "row", "column", "value", "chosen", "status", "method", "quote", "url", "page", "title"]
EVIDENCE_COLUMNS += ["reason", "other_quotes", "fetched_at"]
SUGGESTION_COLUMNS = ["finding", "column", "value", "label", "quote", "url"]

# The library's remedies name Python calls, some of which a client may not make.
_TOOL_WORDS = {
    r"resume\(budget=searchos\.Budget\(seconds=\.\.\.\)\) goes on": "Only the user can give it more",
    r"To go on, call resume\(budget=searchos\.Budget\([^)]*\)\)": (
        "That was this run's share of the day's budget. `resume` gives it all that is left today, and only the user "
        "can raise that"
    ),
    r"(?:searchos\.)?\b(resume|history|enrich)\(\)": r"`\1`",
    r"See `suggestions`, and accept\(\)": "See `suggestions` in `results`, and take with `choose_value`",
    r", or overwrite=True": "",
    r"Give a label of df\.index, or a dict of key values": "Give the `row` that `results` shows",
}


def in_tool_words(message: str) -> str:
    """Reword a message's remedy from Python calls into the tools that a client has."""
    for python, tools in _TOOL_WORDS.items():
        message = re.sub(python, tools, message)
    return message


def status(session: Session, *, is_at_work: bool) -> ToolReply:
    """A session's progress and spending. It counts as running while a follow-up is being answered, too."""
    with session.read():
        states = session.states
        usage = session.usage
        notes = session.notes
        conversation = session.conversation
        reply = {
            "session": session.id,
            "status": "running" if is_at_work else session.status,
            "stop_reason": None if is_at_work else in_tool_words(session.stop_reason or ""),
            "question": session.question,
            "columns": list(with_unique_names(states).columns),
            "rows": len(states),
            "cells": pd.Series(states.to_numpy().ravel()).value_counts().to_dict(),
            "notes": [in_tool_words(note) for note in notes[:MAX_NOTES]],
            "more_notes": len(notes[MAX_NOTES:]) or None,
            "conversation": _records(conversation.tail(1)),
            "spent": {
                "usd": None if usage.unpriced_tokens else round(usage.usd, 4),
                "tokens": usage.tokens,
                "calls": usage.calls,
                "paid_searches": usage.paid_searches,
            },
        }
    projection = session.projection if reply["status"] == "partial" else None
    return _without_blanks(reply | {"projection": projection and asdict(projection)})


def results(session: Session, offset: int, limit: int, *, is_at_work: bool) -> ToolReply:
    """One page of the table's rows, each with any suggestions for its blank cells."""
    with session.read():
        table = with_unique_names(session.df)
        states = with_unique_names(session.states)
        suggested = session.suggestions
        about = {"session": session.id, "status": "running" if is_at_work else session.status}
    part = slice(offset, offset + limit)
    lines = zip(table.index[part], _records(table.iloc[part]), _records(states.iloc[part]), strict=True)
    suggestions = _by_row(suggested[suggested["row"].isin(table.index[part])])
    rows = (
        _without_blanks(
            {"row": plain(row), "values": values, "states": _notable_states(cells), "suggestions": suggestions.get(row)}
        )
        for row, values, cells in lines
    )
    return about | _page("rows", rows, offset, len(table))


def evidence(session: Session, row: int | None, column: str | None, offset: int, limit: int) -> ToolReply:
    """One page of the quotes for a cell, a row, a column or the whole table."""
    with session.read():
        found = session.evidence
        table = session.df
    if row is not None:
        if row not in table.index:
            raise BadInput(f"There is no row {row}. Give the `row` that `results` shows.")
        found = found[found["row"] == row]
    if column is not None:
        if column not in table.columns:
            raise BadInput(f"There is no column {column!r}. The columns are {list(table.columns)}.")
        found = found[found["column"] == column]
    lines = map(_without_blanks, _records(found.iloc[offset : offset + limit][EVIDENCE_COLUMNS]))
    return {"session": session.id} | _page("evidence", lines, offset, len(found))


def query_result(table: pd.DataFrame, offset: int, limit: int) -> ToolReply:
    """One page of a SQL query's result."""
    return _page("rows", _records(with_unique_names(table).iloc[offset : offset + limit]), offset, len(table))


def history(sessions: pd.DataFrame, offset: int, limit: int) -> ToolReply:
    """One page of the list of sessions."""
    shown = sessions.rename(columns={"id": "session"})[["session", "question", "status", "rows", "updated"]]
    return _page("sessions", _records(shown.iloc[offset : offset + limit]), offset, len(shown))


def _page(name: str, items: Iterable[ToolReply], offset: int, total: int) -> ToolReply:
    """Take as many items as fit in one reply, and always one."""
    page: list[ToolReply] = []
    size = 0
    for item in items:
        size += len(json.dumps(item, ensure_ascii=False, default=str))
        if page and size > PAGE_CHARACTERS:
            break
        page.append(item)
    end = offset + len(page)
    return {name: page, "total": total, "next_offset": end if end < total else None}


def _records(frame: pd.DataFrame) -> list[ToolReply]:
    return [dict(zip(frame.columns, map(plain, line), strict=True)) for line in frame.itertuples(index=False)]


def _by_row(suggestions: pd.DataFrame) -> dict[Any, list[ToolReply]]:
    grouped: dict[Any, list[ToolReply]] = {}
    for row, suggestion in zip(suggestions["row"], _records(suggestions[SUGGESTION_COLUMNS]), strict=True):
        grouped.setdefault(row, []).append(suggestion)
    return grouped


def _notable_states(states: ToolReply) -> ToolReply:
    return {column: state for column, state in states.items() if state not in ("found", "given")}


def _without_blanks(reply: ToolReply) -> ToolReply:
    return {name: value for name, value in reply.items() if value not in (None, "", [], {})}
