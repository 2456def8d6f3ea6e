"""What the user checks a table with: a cell's evidence, the cells to go through, and what rests on one source."""

import re
from collections.abc import Iterator
from heapq import nsmallest
from urllib.parse import quote

from searchos_nb.errors import StorageError
from searchos_nb.notebook.topics import Topic, columns_of, describe_criteria
from searchos_nb.report import day_fetched, link_to
from searchos_nb.session import Session
from searchos_nb.session.stored_pages import current_pages, pages_of
from searchos_nb.state import Cell, Finding, Place, Row, Source, State, sampling
from searchos_nb.state.evidence import compare_findings, weigh_findings
from searchos_nb.state.suggestions import open_suggestions
from searchos_nb.values import show
from searchos_nb.web import SEARCH_TEXT

CONTEXT_CHARACTERS = 110  # characters on each side of a quote
MAX_FINDINGS = 30
FRAGMENT_WORDS = 5  # at each end of a long quote

ROLES = ("shown", "rival", "agrees", "suggested", "set aside")
METHODS = {
    "verbatim": "Copied as written",
    "converted": "Converted from “{}”",
    "inferred": "Inferred from “{}”",
    "computed": "Computed from “{}”",
}
STATUSES = {"rejected": "rejected", "blocked": "its site is blocked", "unfit": "does not fit the column"}
WHY_NO_FINDING = {
    "searching": "An agent is looking for it.",
    "empty": "It has not been looked up yet.",
    "given": "It was supplied with the call.",
    "pinned": "It was typed in, so no agent changes it.",
}

LONGEST_QUEUE = 2_000  # cells in a queue

DOUBTS = {  # the most doubtful first
    "conflict": "Sources disagree",
    "suggested": "Suggested",
    "ocr": "Read by OCR",
    "inferred": "Inferred",
    "failed": "Could not look",
    "not_found": "Not found",
}

MAX_LISTED = 200


def cell_topic(session: Session, state: State, place: Place | None) -> Topic:
    """Describe the selected cell for the details panel. Empty if none is selected."""
    row = state.coverage.rows.get(place[0]) if place else None
    if not (place and row and place[1] in state.plan.columns):
        return {}
    column = place[1]
    holder = state.coverage.row_holding(row, column)
    cell = holder.cell(column) if holder else Cell()
    findings = state.coverage.all_findings(holder, column) if holder else []
    roles = [(_role(state, cell, finding), finding) for finding in findings]
    roles.sort(key=lambda pair: ROLES.index(pair[0]))
    if holder and state.coverage.is_computed(holder, column):
        inputs = (other.cell(name).verdict.winner for other, name in state.coverage.inputs(holder, column))
        roles = [("input", finding) for finding in inputs if finding and not _is_overruled(state, finding)]
    lacks_value = state.cell_state(row, column) in ("not_found", "failed", "empty")
    return {
        "selected": {
            "row": row.id,
            "column": column,
            "findings": [_describe_finding(session, state, finding, role) for role, finding in roles[:MAX_FINDINGS]],
            "pages": _page_menu(state, holder or row, column, [finding for _, finding in roles[:MAX_FINDINGS]]),
            "why": _explain_cell(state, row, column, cell) if holder else state.why_blank(row, column),
            "criteria": describe_criteria(state, row),
            "support": state.coverage.support(row, column),
            "tried": list(dict.fromkeys(item for look in cell.looks if lacks_value for item in look.tried)),
        }
    }


def _page_menu(state: State, row: Row, column: str, findings: list[Finding]) -> list[Topic]:
    """A page for each of the cell's quotes, and then the row's other pages."""

    def page(source: Source, finding: Finding | None) -> Topic:
        name = " · ".join(filter(None, (source.title, source.host))) or source.url
        return {
            "id": _page_id(source.id, finding),
            "source": source.id,
            "finding": finding and finding.id,
            "label": f"“{finding.raw:.30}” in {name}" if finding else name,
        }

    sources = state.coverage.sources
    quoted = [(sources[one.source], one) for finding in findings for one in (finding, *finding.supporting_findings)]
    others = [source for source in pages_of(state, row, column, current_pages(state)) if source not in dict(quoted)]
    pages = [page(*pair) for pair in quoted] + [page(source, None) for source in others[:MAX_FINDINGS]]
    by_id: dict[str, Topic] = {}
    for entry in pages:
        by_id.setdefault(entry["id"], entry)
    return list(by_id.values())


def _page_id(source: str, finding: Finding | None) -> str:
    return f"{source} {finding.id}" if finding else source


def _explain_cell(state: State, row: Row, column: str, cell: Cell) -> str:
    """A sentence on why a cell is as it is, where its findings do not show that."""
    kind = state.cell_state(row, column)
    if state.coverage.is_computed(row, column):
        return state.why_blank(row, column) if state.coverage.value(row, column) is None else ""
    if kind in ("not_found", "failed") and cell.looks:
        return cell.looks[-1].reason
    if kind == "empty" and cell.doubted:
        return "A value was read, and waits to be checked."
    if kind == "empty" and cell.looks:
        return f"{cell.looks[-1].reason} Another look is to come."
    if cell.wants_other_site and cell.verdict.winner and state.coverage.support(row, column) == 1:
        return "A second source is being sought." if cell.wants_value else "No other source was found to agree."
    return WHY_NO_FINDING.get(kind) or (cell.ruling.reason if cell.ruling else "")


def _is_overruled(state: State, finding: Finding) -> bool:
    return state.coverage.rows[finding.row].cell(finding.column).pin is not None


def _role(state: State, cell: Cell, finding: Finding) -> str:
    """The part that a finding plays in its cell: one of ROLES."""
    winner = cell.verdict.winner
    if finding == cell.words and not cell.pin:
        return "shown"
    if state.coverage.finding_status(finding) == "suggested" and not (winner or cell.pin):
        return "suggested"
    if winner is None or state.coverage.finding_status(finding) != "active":
        return "set aside"
    if cell.pin:
        return "agrees" if finding.value == cell.pin.value else "rival"
    if finding.id == winner.id:
        return "shown"
    differs = (
        cell.verdict.rivals and compare_findings(finding, winner, state.plan.columns[finding.column]) == "different"
    )
    return "rival" if differs else "agrees"


def _describe_finding(session: Session, state: State, finding: Finding, role: str) -> Topic:
    coverage = state.coverage
    source = coverage.sources[finding.source]
    status = coverage.finding_status(finding)
    return {
        "id": finding.id,
        "text": finding.raw if status == "unfit" else show(finding.value, state.plan.columns[finding.column]),
        "role": role,
        "label": finding.label,
        "cell": {"row": finding.row, "column": finding.column},
        "of": f"{coverage.row_name(coverage.rows[finding.row])} · {state.plan.column_name(finding.column)}",
        "status": STATUSES.get(status) or coverage.withdrawn.get(finding.id, status),
        "context": _quote_in_context(_page_text(session, finding), finding),
        "source": {"title": source.title, "url": _deep_link(source.url, finding), "host": source.host},
        "page": finding.page,
        "fetched": day_fetched(source),
        "published": source.published,
        "reading": _how_it_was_read(finding, source),
        "stored": _page_id(source.id, finding),
    }


def _how_it_was_read(finding: Finding, source: Source) -> str:
    """Say how a value was got from its quote."""
    parts = [
        METHODS[finding.method].format(finding.raw),
        "" if finding.label in finding.how else f"under “{finding.label}”",
        finding.formula and f"as {finding.formula}",
        finding.reason or ("" if finding.formula else finding.how),
        *(f"also “{other.quote}”" for other in finding.other_quotes),
        "from a search service's copy" if source.via == SEARCH_TEXT else "",
    ]
    return " · ".join(filter(None, parts))


def _page_text(session: Session, finding: Finding) -> str:
    try:
        return session.page_text(finding)
    except StorageError:  # a closed session still has its quotes
        return ""


def _quote_in_context(text: str, finding: Finding) -> list[str]:
    """The text before the quote, the quote cut around its value, and the text after it."""
    start = finding.start
    end = finding.start + len(finding.quote)
    before = re.split(r"\n(?=.)", text[max(0, start - CONTEXT_CHARACTERS) : start])[-1]
    # After the quote comes the rest of its line, or else the next line.
    after = re.split(r"(?<=.)\n", text[end : end + CONTEXT_CHARACTERS])[0]
    if len(before) == CONTEXT_CHARACTERS:
        before = "…" + re.sub(r"^\w{1,20}", "", before)
    if len(after) == CONTEXT_CHARACTERS:
        after = re.sub(r"\w{1,20}$", "", after) + "…"
    lead = finding.quote[: finding.offset]
    tail = finding.quote[finding.offset + len(finding.raw) :]
    return [re.sub(r"\n+", "\n", part) for part in (before.lstrip(), lead, finding.raw, tail, after.rstrip())]


def _deep_link(url: str, finding: Finding) -> str:
    """A link that opens a web page at the quote."""
    page = link_to(url.partition("#")[0], finding.page)
    if not page or finding.page:
        return page or url
    # A browser matches a term within one block, and the separators of cells and labels are ours, not the page's.
    blocks = [words for block in re.split(r" \| |: |\n|\t", finding.quote) if (words := block.split())]
    if not blocks:
        return url
    whole = len(blocks) == 1 and len(blocks[0]) <= 2 * FRAGMENT_WORDS
    terms = blocks if whole else [blocks[0][:FRAGMENT_WORDS], blocks[-1][-FRAGMENT_WORDS:]]
    encoded = (quote(" ".join(term), safe="", errors="replace").replace("-", "%2D") for term in terms)
    return f"{page}#:~:text={','.join(encoded)}"


def sample_queue(state: State) -> list[Topic]:
    """The sampled cells that are still to be marked. See `Item` in protocol.ts."""

    def item(row: Row, column: str) -> Topic:
        holder = state.coverage.row_holding(row, column) or row
        cell = holder.cell(column)
        finding = sampling.finding_to_mark(state, (holder.id, column))
        is_overruled = cell.pin or finding != (cell.verdict.winner or cell.words)
        drawn = (
            show(finding.value, state.plan.columns[column])
            if finding and is_overruled
            else state.coverage.cell_text(row, column)
        )
        return {"row": row.id, "column": column, "why": "", "drawn": drawn, "rival": None}

    return [item(*cell) for cell in sampling.unchecked_cells(state)[:LONGEST_QUEUE]]


def review_queue(state: State) -> list[Topic]:
    """The cells that most need the user's eye, the most doubtful first."""

    def rank(doubted: tuple[Row, str, str]) -> tuple[int, float]:
        row, column, doubt = doubted
        winner = row.cell(column).verdict.winner
        return list(DOUBTS).index(doubt), winner.confidence if winner else 0

    def item(row: Row, column: str, doubt: str) -> Topic:
        rivals = row.cell(column).verdict.rivals or open_suggestions(state.coverage, row, column)
        rival = None
        if rivals:
            rival = {"finding": rivals[0].id, "text": show(rivals[0].value, state.plan.columns[column])}
        return {"row": row.id, "column": column, "why": DOUBTS[doubt], "drawn": None, "rival": rival}

    return [item(*doubted) for doubted in nsmallest(LONGEST_QUEUE, _doubtful_cells(state), key=rank)]


def _doubtful_cells(state: State) -> Iterator[tuple[Row, str, str]]:
    """Each doubtful cell, with its kind of doubt.

    A formula's cell is left out, since its inputs settle it, and a joined cell is listed in its own table.
    """
    plan = state.plan
    for table in plan.tables:
        own = (column for column in columns_of(plan, table.name) if column in table.columns)
        columns = [column for column in own if column not in table.key and not plan.columns[column].formula]
        for row in state.coverage.shown_rows(table.name):
            yield from ((row, column, doubt) for column in columns if (doubt := _doubt(state, row, column)))


def _doubt(state: State, row: Row, column: str) -> str | None:
    cell = row.cell(column)
    kind = state.cell_state(row, column)
    shown = cell.verdict.winner or cell.words
    mark = state.spot_checks.latest.get((row.id, column))
    is_accepted = mark and mark.right and mark.finding == (shown.id if shown else None)
    if kind == "conflict":
        return kind
    if cell.is_set_by_user or is_accepted:
        return None
    if open_suggestions(state.coverage, row, column):
        return "suggested"
    if shown and shown.how.endswith("read by OCR"):
        return "ocr"
    return kind if kind in DOUBTS else None


def source_reliance(state: State, url: str) -> Topic:
    """The cells that a source supports, with those that would change without it first. A key stands for its row."""
    coverage = state.coverage
    copies = {source.id for source in coverage.sources.values() if source.url == url}
    shown = {row.id for table in state.plan.tables for row in coverage.shown_rows(table.name)}
    cited = (coverage.findings[number] for copy in sorted(copies) for number in coverage.citing.get(copy, ()))
    active = (finding for finding in cited if finding.row in shown and coverage.finding_status(finding) == "active")
    places = dict.fromkeys((finding.row, finding.column) for finding in active)
    described = (_describe_dependent_cell(state, coverage.rows[row], column, copies) for row, column in places)
    cells = list(filter(None, described))
    cells.sort(key=lambda cell: not cell["without"])
    changing = [cell for cell in cells if cell["without"]]
    return {"count": len(cells), "falling": len(changing), "cells": cells[:MAX_LISTED]}


def _describe_dependent_cell(state: State, row: Row, column: str, copies: set[str]) -> Topic | None:
    """Describe a cell and what it would be without the source. None if it does not show what the source says."""
    coverage = state.coverage
    spec = state.plan.columns[column]
    cell = row.cell(column)
    winner = cell.verdict.winner
    active = coverage.active_findings(row, column)
    others = [finding for finding in active if not finding.sources & copies]
    if winner is None or cell.pin:
        return None
    name = f"{coverage.row_name(row)} · {spec.name}"
    text = coverage.cell_text(row, column)
    if column in state.plan.table(row.table).key:
        name = coverage.row_name(row)
        text = ""
        without = "the row would go" if not others and row.origin == "found" else ""
    elif all(compare_findings(finding, winner, spec) == "different" for finding in active if finding.sources & copies):
        return None
    elif instead := weigh_findings(others, spec, coverage.sources, cell.ruling.finding if cell.ruling else None).winner:
        without = (
            f"would be {show(instead.value, spec)}" if compare_findings(instead, winner, spec) == "different" else ""
        )
    else:
        without = "would be blank"
    return {"row": row.id, "column": column, "name": name, "text": text, "without": without}
