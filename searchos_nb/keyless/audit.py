"""Checks a finished table: settles guessed types, notes what the user should know, and learns from corrections."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import msgspec
from msgspec import structs

from searchos_nb.engine import TaskContext
from searchos_nb.extract import Pick, Recipe
from searchos_nb.extract.claims import LONGEST_QUOTE
from searchos_nb.extract.recipes import TAUGHT, slots_holding
from searchos_nb.keyless.topic import UNMATCHED, question_names, unmatched, unmatched_note
from searchos_nb.pages import Span
from searchos_nb.state import Finding, Row, State, rechecks
from searchos_nb.state import events as e
from searchos_nb.state.suggestions import open_suggestions
from searchos_nb.values import Column, ColumnType, Data, Unreadable, identity, read, unit_of

# Not "007" or "3.10", which a number would spell otherwise.
_NUMBER = re.compile(r"[-−]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,11})(?:\.\d*[1-9]|\.0)?(?:st|nd|rd|th)?")
_IDENTIFIER = re.compile(r"(?i)\b(?:version|release|code|id|zip|phone|isbn)\b|版本|编号|代码")


def settle_types(state: State) -> Iterator[e.ColumnChanged]:
    """Changes for the columns whose type was a guess and whose every value is plainly of another type."""
    plan, coverage, request = state.plan, state.coverage, state.request
    for name, column in plan.columns.items():
        guessed = name in request.untyped or not request.columns
        if guessed and column.type == "text" and name not in plan.main.key and not state.edits:
            texts = [str(value) for row in coverage.shown() if (value := coverage.value(row, name)) is not None]
            if len(texts) > 1 and (kind := _type_of(column, texts)):
                yield e.ColumnChanged(name, replace(column, type=kind))


def _type_of(column: Column, texts: Sequence[str]) -> ColumnType | None:
    if all(map(_NUMBER.fullmatch, texts)):
        return None if _IDENTIFIER.search(column.name) else "number" if "." in "".join(texts) else "integer"
    return "date" if all(_is_day(text) for text in texts) else None


def _is_day(text: str) -> bool:
    try:
        found = read(text, Column("Date", "date"))
    except Unreadable:
        return False
    return len(str(found.data)) == len("YYYY-MM-DD") and found.end - found.start == len(text)


SUSPECT = 3  # rows whose own pages all give one value
_WITH_A_MODEL = (
    "Many cells are blank. With no key, a value is taken only from under a label that is surely its column's, or from "
    "a plain sentence. A model would also read other wordings, other languages and longer prose: set SEARCHOS_MODEL."
)
_SUGGESTED = "Unsure labels might fill some blank cells. See `suggestions`, and accept() those that are right."
_SAME = "Every page gave the same value for"
_OURS = (_WITH_A_MODEL, _SUGGESTED, _SAME)


def review(state: State) -> list[e.Event]:
    """The notes that are due and not yet made, and the clearing of those that no longer hold."""
    due = dict(_remarks(state)) if state.plan.kind != "survey" else {}
    # Where the rows were found, it is their list that has left words unmatched.
    ours = (*_OURS, UNMATCHED) if state.plan.rows_given else _OURS
    stale = (e.NoteCleared(text) for text in state.notes if text.startswith(ours) and text not in due)
    new = (text for text in due if text not in state.notes)
    return [*stale, *(e.Noted(text, True, "unchecked") if due[text] else e.Noted(text) for text in new)]


def _remarks(state: State) -> Iterator[tuple[str, bool]]:
    """Each note, and whether it keeps the run from ending as `done`."""
    plan, coverage = state.plan, state.coverage
    rows = [row for row in coverage.shown() if row.id not in state.held] if state.held else coverage.shown()
    columns = _columns(state)
    for name in (name for name in columns if plan.columns[name].type not in ("bool", "category")):
        if name not in plan.formulas and _is_same_on_every_page(_read(rows, name)):
            yield f"{_SAME} {plan.name(name)}. Check that it is each row's, and not the site's own.", True
    if plan.rows_given and question_names(plan) and (cited := [f for name in columns for f in _read(rows, name)]):
        sources = {coverage.sources[f.source] for f in cited}
        said = {*(f"{s.url} {s.title}" for s in sources), *(f"{f.section} {f.label} {f.quote}" for f in cited)}
        if left := [word for word in unmatched(plan, " ".join(said)) if word in question_names(plan)]:
            yield unmatched_note(left), True
    cells = state.tally(_unfilled_cells, rows).counts
    if cells["suggested"]:
        yield _SUGGESTED, False
    if 3 * cells["blank"] > len(rows) * len(columns):
        yield _WITH_A_MODEL, False


def _columns(state: State) -> list[str]:
    return [name for name in state.plan.shown if name not in state.plan.main.key]


def _read(rows: Iterable[Row], column: str) -> Iterator[Finding]:
    """The findings that a column's cells show."""
    cells = (row.cell(column) for row in rows)
    return (cell.verdict.winner for cell in cells if cell.verdict.winner and not cell.pin)


def _is_same_on_every_page(findings: Iterable[Finding]) -> bool:
    pages, values = set(), set()
    for finding in findings:
        pages.add(finding.source)
        values.add(finding.value)
        if len(values) > 1:
            return False
    return len(pages) >= SUSPECT


def _unfilled_cells(state: State, row: Row) -> Iterator[str]:
    for name in _columns(state):
        if state.coverage.value(row, name) is None:
            yield "blank"
        if open_suggestions(state.coverage, row, name):
            yield "suggested"


AGREEING = 2  # corrections: one value may stand elsewhere on its line by chance


async def learn_from_corrections(context: TaskContext) -> str:
    for (name, column), cause in list(context.state.questioned.items()):
        if name in context.state.recipes and column in context.state.plan.columns:
            await _reconsider(context, msgspec.convert(context.state.recipes[name].recipe, Recipe), column, cause)
        context.store.commit(e.RecipeChecked(name, column))
    return ""


async def _reconsider(context: TaskContext, recipe: Recipe, column: str, cause: int) -> None:
    mistakes = _mistakes(context, recipe, column)
    spec = context.state.plan.columns[column]
    if len(mistakes) < AGREEING or not all(_may_hold(recipe, wrong, right, spec) for wrong, right in mistakes):
        return
    slots = [await _slots_holding(context, recipe, wrong, right) for wrong, right in mistakes]
    if len(agreed := set.intersection(*slots)) != 1:
        return
    mended = structs.replace(recipe, picks=recipe.picks | {column: Pick(agreed.pop())}, confidence=TAUGHT)
    summary = f"Read {context.state.plan.name(column)} again from the place where your corrections stand."
    events = rechecks.disprove(context.state, recipe.id, column, "Your corrections stand under another label.")
    context.store.decide(summary, [*events, e.RecipeLearned(mended.id, msgspec.to_builtins(mended))], cause)


def _mistakes(context: TaskContext, recipe: Recipe, column: str) -> list[tuple[Finding, Data]]:
    """What the recipe read in cells that the user has since filled otherwise."""
    coverage, name = context.state.coverage, recipe.id
    return [
        (finding, pin.value)
        for row in map(coverage.rows.__getitem__, sorted(coverage.corrected))
        if (pin := row.cell(column).pin) and pin.value is not None and not pin.given
        for finding in coverage.active(row, column)
        if finding.recipe == name and finding.value != pin.value
    ]


def _may_hold(recipe: Recipe, wrong: Finding, right: Data, column: Column) -> bool:
    """False where a table's line surely lacks the right value. That spares parsing the table, which may be large."""
    if recipe.shape != "table" or len(wrong.quote) > LONGEST_QUOTE // 2 or wrong.quote == wrong.raw:
        return True
    if column.numeric and isinstance(right, int | float):  # a header may give it another scale or unit
        digits = re.sub(r"\D", "", f"{right:.12g}".partition("e")[0]).strip("0")
        return bool(unit_of(column)) or digits in re.sub(r"\D", "", wrong.quote)
    return column.type != "text" or identity(right) in identity(wrong.quote)


async def _slots_holding(context: TaskContext, recipe: Recipe, wrong: Finding, right: Data) -> set[str]:
    page = await context.services.pages.stored(context.state.coverage.sources[wrong.source])
    start, column = wrong.start + wrong.offset, context.state.plan.columns[wrong.column]
    place = Span(start, start + len(wrong.raw))
    return await asyncio.to_thread(slots_holding, recipe, page.document, wrong.column, column, place, right)
