"""The job of finding the rows, and taking them from a list: to its last page, with namesakes kept apart."""

import asyncio
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain, product, zip_longest

from msgspec import structs

from searchos_nb.engine.context import TaskContext, gather_or_cancel
from searchos_nb.engine.pages import FetchedPage
from searchos_nb.engine.recorder import record_rows
from searchos_nb.extract import Claim, ExtractedRow, Goal, Recipe, apply_recipe
from searchos_nb.extract.recipes import Check, KnownRows, untestable_texts
from searchos_nb.pages import Span
from searchos_nb.state import Coverage, Plan, Row, Source
from searchos_nb.state import events as e
from searchos_nb.state.rows import key_text
from searchos_nb.values import Condition, identity
from searchos_nb.web import Hit

Explore = Callable[[TaskContext, Sequence[str]], Awaitable[bool]]  # given queries, gives whether the list is whole
MAX_LIST_PAGES = 500  # pages


async def find_rows(explore: Explore, survey: Callable[[TaskContext], Awaitable[None]], context: TaskContext) -> str:
    """The "rows" job: look for the table's rows, and record how that ended."""
    state = context.state
    earlier = set(context.state.notes)
    if state.plan.kind == "survey":
        await survey(context)
        complete = False
    else:
        complete = await explore(context, state.row_queries or state.plan.queries or (state.request.question,))
    state, fault = context.state, context.fault
    # A gap that a failure left belongs to the stage, which `resume` tries again.
    gaps = [text for text, kind in state.notes.items() if fault and kind and text not in earlier]
    if fault and (gaps or not (complete and context.gained)):
        missing = " ".join(gaps) or ("Rows may be missing." if state.coverage.rows else "")
        reached = e.Reached("rows", "failed", context.settings.redact(f"{missing} {fault}".strip()))
    elif context.gained or state.coverage.shown_rows() or state.plan.kind == "survey":  # a survey notes its own gaps
        reached = e.Reached("rows")
    else:
        reached = e.Reached("rows", "not_found", _nothing_listed(context))
    context.store.commit(*map(e.NoteCleared, gaps), reached)
    return f"{len(state.coverage.shown_rows())} rows"


async def search_all(context: TaskContext, queries: Sequence[str]) -> list[Hit]:
    """The hits of several searches, each page once: every search's best, then every search's second best."""
    results = await gather_or_cancel(map(context.search, queries))
    hits: dict[str, Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*results))):
        hits.setdefault(hit.url, hit)
    return list(hits.values())


def _nothing_listed(context: TaskContext) -> str:
    if reasons := [note for note, kind in context.state.notes.items() if kind]:
        return " ".join(reasons)
    opened = context.opened
    found = f"None of the {opened} pages read lists the rows" if opened else "The search found no pages"
    return f"{found}. Reword the question, name a page or folder in sources=, or give the rows."


async def extract_rows(
    recipe: Recipe, page: FetchedPage, goal: Goal, within: Sequence[Span] = ()
) -> list[ExtractedRow]:
    """Apply a recipe to a page, off the loop."""
    return await asyncio.to_thread(apply_recipe, recipe, page.document, goal.columns, goal.key, within)


class ListReader:
    """Records the pages of one list. It remembers their lines, since a namesake may stand on a later page."""

    def __init__(self, context: TaskContext, goal: Goal) -> None:
        self._context, self._goal = context, goal
        self._lines: list[ExtractedRow] = []
        self._first: dict[tuple[str, ...], ExtractedRow] = {}  # by key
        self._count = 0  # of the list's own lines, each of which may make several rows
        self.recorded: list[tuple[Row, ExtractedRow, FetchedPage]] = []

    async def record_page(
        self, page: FetchedPage, rows: Sequence[ExtractedRow], goal: Goal | None = None, *, unchecked: bool = False
    ) -> int:
        """Record one page's rows, and give how many. `goal` is what they were read for, if that has changed."""
        context = self._context
        self._goal = goal or self._goal
        self._count += len(rows)
        if self._goal.plan.for_each and self._goal.is_main:
            names, rows = _for_each(rows, self._goal)
            await record_rows(context, self._goal, page, names, add_rows=True, unchecked=unchecked)
        self._tell_apart(rows)
        goal = self._goal
        recorded = await record_rows(context, goal, page, rows, add_rows=True, unchecked=unchecked)
        self.recorded += [(row, extracted, page) for row, extracted in recorded]
        if recorded:
            context.store.commit(e.Listed(page.source.id, goal.table.columns))
        return len(recorded)

    async def read_next_pages(
        self, recipe: Recipe, page: FetchedPage, *, unchecked: bool = False, elsewhere: Collection[str] = ()
    ) -> FetchedPage | None:
        """Follow a paginated list to its end, or to a page that is read `elsewhere`.

        Gives the page at which it stopped because the recipe does not fit, for the judge to read.
        """
        context, goal = self._context, self._goal
        seen = {page.source.url, *elsewhere}
        # Of a list that is ranked anew, any page may hold one of the best.
        limit = recipe.limit if recipe.limit and not goal.plan.order else sys.maxsize
        while (url := page.document.next_url) and url not in seen and (left := limit - self._count) > 0:
            seen.add(url)
            if len(seen) > MAX_LIST_PAGES or not (following := await context.open(url)):
                note = f"The list goes on at {url}, which was not read, so rows may be missing."
                context.services.note(note, "page_unread")
                break
            page = following
            if not await extract_rows(recipe.unfiltered(), page, goal):
                return page
            await self.record_page(page, (await extract_rows(recipe, page, goal))[:left], unchecked=unchecked)
            await note_untested(context, recipe, page)
        return None

    def _tell_apart(self, rows: Sequence[ExtractedRow]) -> None:
        """Add to the key the columns that part the namesakes. Where some remain, say so."""
        context = self._context
        self._goal = _with_key(self._goal, context.state.plan)
        self._lines += rows
        clashes = _clashes(rows, self._goal.table.key, self._first)
        while clashes and (column := self._best_parting_column()):
            context.store.commit(e.KeyWidened(column))
            self._goal = _with_key(self._goal, context.state.plan)
            self._first = {}
            clashes = _clashes(self._lines, self._goal.table.key, self._first)
        if clashes:
            note = f"Lines of a listing differ but share a name, such as {clashes[0]!r}, and so a row."
            context.services.note(f"{note} Add a column to key= that tells them apart.", "rows_merged")

    def _best_parting_column(self) -> str | None:
        """The column that would tell most namesakes apart if it joined the key. None if the key cannot be bettered."""
        goal, state, key = self._goal, self._context.state, self._goal.table.key
        if not goal.is_main or (state.request.key and not state.plan.groups):  # with groups, the user's key is theirs
            return None
        added = {edit.id for edit in state.schema_edits if isinstance(edit, e.ColumnAdded)}  # these can be undone
        left = {
            column: len(_clashes(self._lines, (*key, column), {}))
            for column in goal.table.columns
            if column not in added
            and column in state.plan.main.columns
            and goal.columns[column].type != "number"  # a measure that differs may be a mere disagreement
            and all(column in line.claims for line in self._lines)
        }
        best = min(left, key=left.__getitem__, default=None)
        return best if best and left[best] < len(_clashes(self._lines, key, {})) else None


def _for_each(lines: Sequence[ExtractedRow], goal: Goal) -> tuple[list[ExtractedRow], list[ExtractedRow]]:
    """Cross a list's lines with the periods or cases that the question wants for every entity.

    Gives the bare names of all the rows that those entities need, and the lines with whole keys. A line that has no
    period of its own speaks for each.
    """
    wanted = {column: values for column, values in goal.plan.for_each.items() if column in goal.table.key}
    cases = [dict(zip(wanted, values, strict=True)) for values in product(*wanted.values())]
    entity = [column for column in goal.table.key if column not in wanted]
    names: dict[tuple[str, ...], list[ExtractedRow]] = {}
    whole = []
    for line in lines:
        if (name := tuple(identity(line.value(column) or "") for column in entity)) not in names:
            claims = {column: claim for column, claim in line.claims.items() if column in entity}
            names[name] = [ExtractedRow(claims, url=line.url, key_parts=line.key_parts | case) for case in cases]
        lacking = [column for column in wanted if line.value(column) is None and column not in line.unreadable]
        claims = {column: for_every_case(c, column, goal) if lacking else c for column, c in line.claims.items()}
        for values in product(*(wanted[column] for column in lacking)):
            case = dict(zip(lacking, values, strict=True))
            whole.append(replace(line, claims=claims, key_parts=line.key_parts | case))
    return [row for rows in names.values() for row in rows], whole


def for_every_case(claim: Claim, column: str, goal: Goal) -> Claim:
    """A claim from a line with no period, as it is recorded for each. A figure is doubted, since few hold for all."""
    if column in goal.table.key or not goal.columns[column].numeric:
        return claim
    cases = " and ".join(map(goal.plan.column_name, goal.plan.for_each))
    return structs.replace(claim, doubt=claim.doubt or f"the same figure was given for every {cases}")


def _with_key(goal: Goal, plan: Plan) -> Goal:
    """A goal with the key as it has since been widened. Its columns stay those that the lines were read for."""
    key = tuple(column for column in plan.table(goal.table.name).key if column in goal.table.columns)
    if key == goal.table.key:
        return goal
    return replace(
        goal, plan=structs.replace(goal.plan, context=plan.context), table=structs.replace(goal.table, key=key)
    )


def _clashes(
    rows: Sequence[ExtractedRow], key: tuple[str, ...], first: dict[tuple[str, ...], ExtractedRow]
) -> list[str]:
    """The name of each line that differs in a value from the first with its key. `first` gathers those first lines."""
    names = []
    for row in rows:
        claims = row.claims
        other = first.setdefault(tuple(identity(row.value(column) or "") for column in key), row).claims
        if other is not claims and any(
            identity(claims[c].value) != identity(other[c].value) for c in claims.keys() & other
        ):
            names.append(next(str(claims[column].value) for column in key if column in claims))
    return names


async def note_untested(context: TaskContext, recipe: Recipe, page: FetchedPage) -> None:
    """Say that some records were left out because the figure to test them by cannot be read.

    Where no model has looked at the list, that includes a figure to rank by, and a word in a figure's place.
    """
    is_unseen = not recipe.doubts
    if is_unseen and recipe.order and recipe.limit:
        is_ranked = Check(recipe.order.pick, recipe.order.column, Condition(recipe.order.column.name, "present", ""))
        recipe = structs.replace(recipe, checks=(*recipe.checks, is_ranked))
    if untested := await asyncio.to_thread(untestable_texts, recipe, page.document, words=is_unseen):
        count = f"{len(untested)} records" if untested[1:] else "a record"
        note = f"A test cannot read {untested[0]!r}, so it left out {count} of {page.source.url}."
        context.services.note(note, "rows_missing")


def note_unread(context: TaskContext, page: FetchedPage) -> None:
    """Say that a list goes on at a page which no recipe fits."""
    note = f"The list goes on at {page.source.url} in another layout, which was not read, so rows may be missing."
    context.services.note(note, "page_unread")


async def extract_for_known_rows(
    context: TaskContext, goal: Goal, recipe: Recipe, page: FetchedPage
) -> list[ExtractedRow]:
    """What a recipe reads of those of the goal's rows that it has yet to serve.

    Ten rows in a sheet of 200,000 then cost ten readings, and so do ten rows added to a table that the sheet filled.
    """
    coverage, plan = context.state.coverage, context.state.plan
    first = goal.key[0]
    place = plan.table(goal.table.name).key.index(first)
    served = _rows_served(coverage, goal, recipe, page.source)
    parts = [row.key[place] for row in coverage.rows.values() if row.table == goal.table.name and row.id not in served]
    names = {key_text(part, goal.columns[first]) for part in parts if part is not None}
    # A blank part has no words to look for, and a composite key's alias does not say which of its words are which part.
    is_narrowed = None not in parts and not (plan.aliases and goal.key[1:])
    known = KnownRows(first, goal.columns[first], names.union(plan.aliases.values())) if is_narrowed else None
    return await asyncio.to_thread(apply_recipe, recipe, page.document, goal.columns, goal.key, known=known)


def _rows_served(coverage: Coverage, goal: Goal, recipe: Recipe, source: Source) -> set[int]:
    """The rows to which a recipe has given all that it can from a page."""
    name = recipe.id
    columns = [column for column in recipe.picks if column in goal.columns and column not in goal.key]
    recorded: defaultdict[int, list[str]] = defaultdict(list)
    for finding in map(coverage.findings.__getitem__, coverage.citing.get(source.id, ())):
        if finding.recipe == name and coverage.finding_status(finding) == "active":
            recorded[finding.row].append(finding.column)

    def is_settled(row: Row, column: str) -> bool:
        cell = row.cell(column)
        return not cell.wants_value and (column in recorded[row.id] or not cell.verdict.winner)

    return {number for number in recorded if all(is_settled(coverage.rows[number], column) for column in columns)}
