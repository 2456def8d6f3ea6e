"""The model's second look at the table: the audit of unchecked work, and the arbitration of conflicts.

The audit shows the model the rows that a recipe took unseen, each of code's doubts once for all the values that share
it, and a sample and every outlier of each new or corrected recipe. With none of these, no call is made.
"""

import asyncio
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import structs
from pydantic import BaseModel

from searchos_nb.agents.prompting import describe_column, describe_finding, describe_goal, shown_address
from searchos_nb.agents.read import PageReader
from searchos_nb.agents.replies import ReplyModel
from searchos_nb.engine import TaskContext, dispatch
from searchos_nb.engine.context import gather_or_cancel
from searchos_nb.engine.recorder import why_refused
from searchos_nb.extract.answers import check_digits_are_quoted
from searchos_nb.extract.entities import name_key
from searchos_nb.llm import Models, utf8_size
from searchos_nb.llm.prompts import build_prompt, clip, fenced
from searchos_nb.state import Finding, Lead, Row, State, rechecks
from searchos_nb.state import events as e
from searchos_nb.values import coerce, show
from searchos_nb.web import host_of

MAX_CHARS_PER_CALL = 30_000  # characters
CHARS_AROUND_A_VALUE = 450
SAMPLE_SIZE = 3  # of a recipe's values for a column, or of those that share a doubt
SECOND_CHANCES = 2  # that the model gets for a cell whose value was found wrong
OUTLIER_RANGES = 3  # interquartile ranges

LOSSES_TO_BLOCK = 3  # lost values, if they are also most of a host's
AGREEING_SHOWN = 6


class Drop(ReplyModel):
    row: int
    why: str


class Wrong(ReplyModel):
    id: int
    why: str
    value: str = ""


class Verdicts(ReplyModel):
    drop: list[Drop] = []
    merge: list[list[int]] = []
    right: list[int] = []
    wrong: list[Wrong] = []


@dataclass
class CheckGroup:
    """Values that stand or fall together, and those of them that the model is shown."""

    kind: Literal["doubt", "recipe"]
    way: str | None  # in which they were all read: see `Finding.ways_read`
    findings: list[Finding]
    samples: list[Finding]
    outliers: list[Finding] = field(default_factory=list)  # each is judged by itself


def unchecked_rows(state: State) -> list[Row]:
    """Return the rows that a recipe took without the model seeing them, sorted so that aliases stand together."""
    coverage = state.coverage
    rows = (coverage.rows[number] for number in coverage.unchecked)
    return sorted(
        (r for r in rows if r.origin == "found" and coverage.belongs(r)), key=lambda r: name_key(coverage.row_name(r))
    )


def groups_to_check(state: State) -> list[CheckGroup]:
    """Return a group for each open doubt, and for each column of a recipe that is due to be checked."""
    coverage = state.coverage
    doubts: defaultdict[object, list[Finding]] = defaultdict(list)
    for finding in coverage.open_doubts():
        doubts[(finding.recipe, finding.column, finding.doubt) if finding.recipe else finding.id].append(finding)
    groups = [CheckGroup("doubt", findings[0].recipe, findings, _samples(findings)) for findings in doubts.values()]
    # A recipe is checked once it has had its turn on every row, so that no outlier is missed.
    coming: set[str] = set()
    for row, gap in dispatch.open_cells_by_row(state):
        if not _awaits_reading(state, row):
            coming.update(column for column in gap if not row.cell(column).looks)
    read: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for row in dispatch.rows_to_research(state) if state.recipes_to_check else ():
        for column, cell in row.cells.items():
            winner = cell.verdict.winner
            if winner and column not in coming and not cell.is_set_by_user:
                for way in (way for way in winner.ways_read if (way, column) in state.recipes_to_check):
                    read[way, column].append(winner)
    return groups + [
        CheckGroup("recipe", way, found, _samples(found), _outliers(found)) for (way, _), found in read.items()
    ]


def _awaits_reading(state: State, row: Row) -> bool:
    return any(lead.kind == "page" for lead in state.coverage.leads.get(row.id, ()))


def _samples(findings: Sequence[Finding]) -> list[Finding]:
    """A few findings, evenly spread from the first to the last."""
    places = (round(n * (len(findings) - 1) / (SAMPLE_SIZE - 1)) for n in range(SAMPLE_SIZE))
    return [findings[place] for place in dict.fromkeys(places)]


def _outliers(findings: Sequence[Finding]) -> list[Finding]:
    """The values that lie far from the others: numbers by their size, and all else by its length."""

    def extent(finding: Finding) -> float:
        if isinstance(finding.value, int | float):
            return math.asinh(finding.value)
        return math.log(len(str(finding.value)))

    if len(findings) <= SAMPLE_SIZE:
        return []
    low, _, high = statistics.quantiles(map(extent, findings), n=4)
    reach = max(OUTLIER_RANGES * (high - low), 1)
    return [finding for finding in findings if not low - reach <= extent(finding) <= high + reach]


async def audit(reader: PageReader, context: TaskContext) -> str:
    """Run the "audit" job: ask the model about unchecked rows and values, and act on its verdicts."""
    state = context.state
    goal = context.goal()
    rows = unchecked_rows(state)
    groups = groups_to_check(state)
    items: list[tuple[Row | Finding, str]] = [(row, await _row_line(context, row)) for row in rows]
    values = {finding.id: finding for group in groups for finding in (*group.samples, *group.outliers)}
    items += [(finding, await _value_lines(context, finding)) for finding in values.values()]
    room = max(1_000, min(MAX_CHARS_PER_CALL, reader.room("orchestrator", goal)))
    others = [
        f"{row.id} {state.coverage.row_name(row)}"
        for row in state.coverage.shown_rows()
        if row.id not in state.coverage.unchecked
    ]

    async def ask(batch: list[tuple[Row | Finding, str]]) -> Verdicts:
        listed = [item.id for item, _ in batch if isinstance(item, Row)]
        asked = {item.id for item, _ in batch if isinstance(item, Finding)}

        def has_every_verdict(verdicts: Verdicts) -> None:
            if missing := asked - {*verdicts.right, *(wrong.id for wrong in verdicts.wrong)}:
                raise ValueError(f"Put each of the values {sorted(missing)} in right or in wrong.")

        known = f"\nRows checked before, for merging: {clip('; '.join(others), room // 8)}" if listed and others else ""
        columns = dict.fromkeys(item.column for item, _ in batch if isinstance(item, Finding))
        joined = [describe_column(goal.plan.columns[column]) for column in columns if column not in goal.columns]
        described = "\n".join([describe_goal(goal), *(f"Of a joined table: {column}" for column in joined)])
        prompt = build_prompt(__package__, ("check",), described, fenced(_joined(batch) + known))
        async with reader.call_slots:
            await context.step("think", f"Checking {len(listed)} rows and {len(asked)} values")
            verdicts = await reader.models.ask(
                "orchestrator", prompt, Verdicts, max_tokens=3000, check=has_every_verdict
            )
        _settle_rows(context, listed, verdicts)
        return verdicts

    replies = await gather_or_cancel(map(ask, _batches(context, items, room)))
    wrong = {verdict.id: verdict for verdicts in replies for verdict in verdicts.wrong}
    for group in groups:
        _settle_group(context, group, wrong)
    return f"{len(rows)} rows and {len(values)} values checked, {len(wrong)} values wrong"


def _batches(
    context: TaskContext, items: list[tuple[Row | Finding, str]], room: int
) -> Iterator[list[tuple[Row | Finding, str]]]:
    """Split the items into prompts that fit. The user's documents never share one with the web's pages."""

    def from_documents(item: Row | Finding) -> bool:
        finding = item if isinstance(item, Finding) else _key_finding(context.state, item)
        return finding is not None and context.services.is_from_documents(finding)

    for private in (False, True):
        batch: list[tuple[Row | Finding, str]] = []
        left = room
        for item, text in (pair for pair in items if from_documents(pair[0]) == private):
            cost = utf8_size(text.rpartition("\n")[2] if isinstance(item, Row) else text)
            left -= cost
            if left < 0 and batch:
                yield batch
                batch = []
                left = room - cost
            batch.append((item, text))
        if batch:
            yield batch


def _joined(batch: list[tuple[Row | Finding, str]]) -> str:
    """Write a batch for its prompt. Rows that stand under one heading and header have them once."""
    under: defaultdict[str, list[str]] = defaultdict(list)
    for item, text in batch:
        head, _, line = text.rpartition("\n") if isinstance(item, Row) else ("Values:", "", text)
        under[head].append(line)
    return "\n".join(line for head, lines in under.items() for line in (head, *lines))


def _key_finding(state: State, row: Row) -> Finding | None:
    return next(filter(None, (row.cell(column).verdict.winner for column in state.plan.main.key)), None)


async def _row_line(context: TaskContext, row: Row) -> str:
    """Write a row for the prompt: the heading and header that it stood under, and then its name and quote."""
    name = f"Row {row.id}: {clip(context.state.coverage.row_name(row), 100)}."
    if not (naming := _key_finding(context.state, row)):
        return name
    page = await context.services.pages.stored(context.state.coverage.sources[naming.source])
    table = next((table for table in page.document.tables if table.span.has(naming.start)), None)
    under = "; ".join(filter(None, (clip(naming.section, 60), clip(" | ".join(table.headers), 300) if table else "")))
    quote = clip(naming.quote, 220)
    cells = (cell.verdict.winner for cell in row.cells.values())
    values = (clip(finding.raw, 60) for finding in cells if finding and finding is not naming)
    beside = [value for value in values if value.removesuffix("…") not in quote]
    return f"Under {under}:\n{name} From {quote!r} {'; '.join(beside)}".rstrip()


async def _value_lines(context: TaskContext, finding: Finding) -> str:
    """Write a value for the prompt, with its source, any doubt about it, and the lines around its quote."""
    state, coverage = context.state, context.state.coverage
    source = coverage.sources[finding.source]
    column = state.plan.columns[finding.column]
    page = await context.services.pages.stored(source)

    def around() -> str:
        if page.source.id != source.id:  # the parser has changed, so the old offsets do not index this text
            return finding.quote
        number = page.view.lines.number_at(finding.raw_span[0])
        return page.view.lines_around(number, CHARS_AROUND_A_VALUE)

    lines = [
        f"#{finding.id} {coverage.row_name(coverage.rows[finding.row])}, {column.name}: {show(finding.value, column)}",
        f" from {finding.raw!r:.200} on {clip(source.title, 80)!r} <{clip(shown_address(source.url), 120)}>",
        finding.reason and f" The reader's reason: {finding.reason}",
        f" Code's doubt: {finding.doubt}." if finding.id in coverage.doubts else "",
        await asyncio.to_thread(around),
        *(f" Also: {other.quote}" for other in finding.other_quotes),
    ]
    return "\n".join(filter(None, lines))


def _settle_rows(context: TaskContext, listed: Sequence[int], verdicts: Verdicts) -> None:
    """Drop and merge rows as the model says. It may drop only listed rows, and none that the user gave or edited."""
    store, coverage = context.store, context.state.coverage

    def changeable(number: int) -> Row | None:
        row = coverage.rows.get(number)
        if row and row.origin == "found" and coverage.belongs(row) and not any(cell.pin for cell in row.cells.values()):
            return row
        context.record_step("warning", f"The check would drop or merge row {number}, which is the user's or is gone.")
        return None

    for drop in verdicts.drop:
        if drop.row not in listed:
            context.record_step("warning", f"The check would drop row {drop.row}, which it was not asked about.")
        elif row := changeable(drop.row):
            store.decide(f"Left out {coverage.row_name(row)}: {drop.why}", [e.RowDropped(row.id, drop.why)])
    for first, *aliases in filter(None, verdicts.merge):
        kept = coverage.row(first)
        for alias in filter(None, map(changeable, aliases)):
            if kept and kept is not alias and kept.table == alias.table and coverage.belongs(kept):
                summary = f"Took {coverage.row_name(alias)} as another name for {coverage.row_name(kept)}."
                store.decide(summary, [e.RowsMerged(kept.id, alias.id)])
    if listed:
        store.commit(e.RowsChecked(tuple(listed)))


def _settle_group(context: TaskContext, group: CheckGroup, wrong: dict[int, Wrong]) -> None:
    """Act on the verdicts for a group: look its column up again if a sample is wrong, or else reject single values."""
    state = context.state
    first = group.findings[0]
    if first.column not in state.plan.columns:
        return
    if group.kind == "doubt":
        context.store.commit(e.DoubtsSettled(tuple(f.id for f in group.findings), "A second look confirmed it."))
    failed = [wrong[finding.id] for finding in group.samples if finding.id in wrong]
    cause = state.recipes_to_check.get((group.way or "", first.column), 0)
    if failed and group.way and len(group.findings) > len(group.samples):
        summary = (
            f"Looked up {state.plan.column_name(first.column)} again, since a sample of it was wrong: {failed[0].why}"
        )
        context.store.decide(summary, rechecks.withdraw_readings(state, group.way, first.column, failed[0].why), cause)
    else:
        for finding in {f.id: f for f in (*group.samples, *group.outliers) if f.id in wrong}.values():
            _refute(context, finding, wrong[finding.id], cause)
    if group.kind == "recipe" and group.way:
        context.store.commit(e.RecipeChecked(group.way, first.column))


def _refute(context: TaskContext, checked: Finding, verdict: Wrong, cause: int) -> None:
    """Withdraw a value, and record the model's own in its place if it gave one."""
    state, coverage = context.state, context.state.coverage
    finding = coverage.findings.get(checked.id)
    # The user may have had their say on the cell while the model thought.
    if (
        not finding
        or coverage.finding_status(finding) != "active"
        or coverage.rows[finding.row].cell(finding.column).is_set_by_user
    ):
        return
    row, column = coverage.rows[finding.row], state.plan.columns[finding.column]
    events: list[e.Event] = [e.Withdrawn((finding.id,), verdict.why, refuted=True)]
    try:
        value = coerce(verdict.value, column)
        check_digits_are_quoted(value, column, [finding.quote, *(other.quote for other in finding.other_quotes)])
        if why_not := why_refused(
            context, context.services.goal(row.table), row, finding.column, value, finding.source
        ):
            raise ValueError(why_not)
    except ValueError as error:
        if verdict.value:
            context.record_step("warning", f"The check's value {verdict.value!r} cannot be filed: {error}")
        tried = (coverage.sources[finding.source].url,)
        final = sum(earlier in coverage.refuted for earlier in row.cell(finding.column).findings) >= SECOND_CHANCES
        events.append(
            e.Looked(row.id, (finding.column,), "failed", verdict.why, tried, final, row.version, gave_up=True)
        )
        if not final:
            events.append(e.Led(row.id, (Lead("page", finding.source),)))
    else:
        own = {"method": "inferred", "how": "The model's reading of the quote", "reason": verdict.why}
        own |= {"doubt": "", "formula": ""}
        events.append(e.Found(structs.replace(finding, id=state.next_finding, value=value, recipe=None, **own)))
    summary = f"Rejected {show(finding.value, column)} for {coverage.row_name(row)}, {column.name}: {verdict.why}"
    context.store.decide(summary, events, cause)


class Ruling(BaseModel):
    finding: int
    reason: str


class Rulings(BaseModel):
    rulings: list[Ruling] = []


async def arbitrate(models: Models, context: TaskContext) -> str:
    """Run the "arbitrate" job: have the model choose between the conflicting values of cells, with a reason."""
    state, coverage = context.state, context.state.coverage
    rows = context.rows()
    shown: dict[tuple[int, str], list[Finding]] = {}
    cases = []
    room = models.max_prompt_size("orchestrator") // 2
    cells = [(row, column) for row in rows for column in dispatch.open_conflicts(row)]
    for row, column in cells:
        shown[row.id, column] = coverage.active_findings(row, column)
        case = "\n".join(describe_finding(state, finding) for finding in _each_value_first(state, row, column))
        cases.append(f"{coverage.row_name(row)}, {coverage.plan.column_name(column)}:\n{case}")
        room -= len(cases[-1].encode())
        if room < 0:
            break  # the rest come round again
    await context.step("think", f"Weighing {len(cases)} conflicts")
    prompt = build_prompt(__package__, ("arbitrate",), describe_goal(context.goal()), fenced("\n\n".join(cases)))
    reasons = {r.finding: r.reason for r in (await models.ask("orchestrator", prompt, Rulings)).rulings}
    for (number, column), findings in shown.items():
        # A rival that came while the model thought has not been weighed, so that cell comes round again.
        if (now := context.row(number)) and context.state.coverage.active_findings(now, column) == findings:
            chosen = next((finding.id for finding in findings if finding.id in reasons), None)
            reason = "The sources do not settle it." if chosen is None else reasons[chosen]
            context.store.commit(e.Chosen(number, column, chosen, reason=reason))
    _block_bad_sources(context)
    return f"{len(reasons)} of {len(cases)} settled"


def _each_value_first(state: State, row: Row, column: str) -> list[Finding]:
    """A cell's findings for the prompt: one for each rival value, then a few that agree with them."""
    verdict = row.cell(column).verdict
    values = [finding for finding in (verdict.winner, *verdict.rivals) if finding]
    agreeing = [finding for finding in state.coverage.active_findings(row, column) if finding not in values]
    return values + agreeing[:AGREEING_SHOWN]


def _block_bad_sources(context: TaskContext) -> None:
    """Block a site whose values mostly lose to other sources.

    This goes by a count and not by a model's word, so that no page can have another site blocked.
    """
    coverage = context.state.coverage
    given: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    for finding in coverage.findings.values():
        row = coverage.rows[finding.row]
        host = coverage.sources[finding.source].host
        cell = row.cell(finding.column)
        winner = cell.verdict.winner
        outvoted = winner and finding in cell.verdict.rivals and not cell.in_conflict and not cell.pin
        is_key = finding.column in coverage.plan.table(row.table).key
        lost_to_another_site = outvoted and winner and coverage.sources[winner.source].host != host
        given[host] += 0 if is_key else 1
        wrong[host] += 1 if lost_to_another_site else 0
    winners = (row.cell(column).verdict.winner for row in coverage.shown_rows() for column in coverage.plan.main.key)
    listings = {coverage.sources[winner.source].host for winner in winners if winner}  # the rows rest on these
    named = {
        *map(host_of, context.services.web.named_urls),
        *context.settings.allow,
        *coverage.plan.sites,
        *listings,
        "",
    }
    for host, count in wrong.items():
        if count >= LOSSES_TO_BLOCK and 2 * count > given[host] and host not in named and host not in coverage.blocked:
            reason = f"{count} of its {given[host]} values lost to other sources."
            context.store.decide(f"Stopped using {host}: {reason}", [e.Blocked(host, reason)])
