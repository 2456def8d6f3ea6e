"""Researching with no key: which job is due when, and the check of the finished table."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from msgspec import convert

from searchos_nb.brief.recording import survey_rows
from searchos_nb.engine import TaskContext, dispatch, follow_ups
from searchos_nb.engine.corrections import learn_from_corrections
from searchos_nb.engine.listing import find_rows
from searchos_nb.engine.strategy import JobFunction
from searchos_nb.extract.plans import settle_types, wants_bare_figures
from searchos_nb.extract.recipes import Recipe
from searchos_nb.keyless import topic
from searchos_nb.keyless.explore import explore
from searchos_nb.keyless.lookup import RunMemory, look_up
from searchos_nb.keyless.models import Embedder, Reader
from searchos_nb.keyless.planning import KeylessJudge
from searchos_nb.settings import Settings
from searchos_nb.skills import Skills
from searchos_nb.state import Finding, Row, State, Store, Task
from searchos_nb.state import events as e
from searchos_nb.state.frontier import Job
from searchos_nb.state.suggestions import open_suggestions
from searchos_nb.values.figures import units_in
from searchos_nb.values.periods import period_in

MIN_PAGES_TO_SUSPECT = 3  # rows whose own pages all give one value
MAX_VALUES_REVIEWED = 200  # values of a column
_WITH_A_MODEL = (
    "Many cells are blank. With no key, a value is taken only from under a label that is surely its column's, or from "
    "a plain sentence. A model would also read other wordings, other languages and longer prose: set SEARCHOS_MODEL."
)
_ROWS_UNPROVEN = (
    "The rows were read from the question's wording, and nothing was found for any. If they are not the rows, reword "
    "the question or pass rows=."
)
_SUGGESTED = "Unsure labels might fill some blank cells. See `suggestions`, and accept() those that are right."
_MIXED = "Figures in several units stand unconverted in"
_SAME = "Every page gave the same value for"


class KeylessStrategy:
    """Supplies the jobs of a run with no key, and says when each is due."""

    models = None

    def __init__(self, store: Store, settings: Settings, on_download: Callable[[int, int], None]) -> None:
        embedder = Embedder(settings, on_download)
        reader = Reader(settings, on_download)
        self._store = store
        self._judge = KeylessJudge()
        memory = RunMemory()
        self.jobs: dict[Job, JobFunction] = {
            "rows": partial(find_rows, partial(explore, embedder, reader), survey_rows),
            "lookup": partial(look_up, memory, embedder, None),
            "read": partial(look_up, memory, embedder, reader),
            "audit": self._audit,
            "answer": self._answer,
        }

    def judge(self, skills: Skills) -> KeylessJudge:
        return self._judge

    def admit(self, lookups: list[Task]) -> list[Task]:
        return lookups

    def next_tasks(self, *, quiet: bool) -> list[Task]:
        return []

    def last_tasks(self) -> list[Task]:
        """What is due once the sure labels are read: the reader's looks, the audit, and then follow-ups."""
        state = self._store.state
        if open_cells := dispatch.open_cells_by_row(state):
            return [dispatch.row_task(state, "read", row, columns) for row, columns in open_cells]
        is_due = state.recipes_to_check or any(settle_types(state)) or _note_events(state)
        if is_due and not dispatch.has_failed(state, "audit"):
            return [Task("audit", "Check the columns")]
        return dispatch.answer_tasks(state)

    async def _audit(self, context: TaskContext) -> str:
        """The "audit" job: settle guessed types, bring the notes up to date, and learn from corrections."""
        changes = list(settle_types(context.state))
        converted = [c.column for c in changes if c.column.unit != context.state.plan.columns[c.id].unit]
        notes = (e.Noted(f"{c.name} was found in several units, and is given in one: {c.unit}.") for c in converted)
        context.store.commit(*changes, *notes)
        context.store.commit(*_note_events(context.state))
        await learn_from_corrections(context)
        return ""

    async def _answer(self, context: TaskContext) -> str:
        """The "answer" job: reply to a follow-up with the cells that it names."""
        state, question = context.state, context.task.brief
        wish = await self._judge.amend(state.request.question, state.plan, [], question)
        otherwise = "No row meets that." if wish.conditions else f"{follow_ups.NO_ANSWER} {wish.reply}"
        context.store.commit(
            follow_ups.reply_event(state, question, follow_ups.quote_cells(state, question, wish), otherwise)
        )
        return ""


def _note_events(state: State) -> list[e.Event]:
    """The notes that are due and not yet made, and the clearing of those that no longer hold."""
    due = dict(_due_notes(state)) if state.plan.kind != "survey" else {}
    # Where the rows were found, it is their list that has left words unmatched.
    ours = (
        _WITH_A_MODEL,
        _SUGGESTED,
        _SAME,
        _MIXED,
        _ROWS_UNPROVEN,
        *([topic.UNMATCHED] if state.plan.rows_given else []),
    )
    stale = (e.NoteCleared(text) for text in state.notes if text.startswith(ours) and text not in due)
    new = (text for text in due if text not in state.notes)
    return [*stale, *(e.Noted(text, True, "unchecked") if due[text] else e.Noted(text) for text in new)]


def _due_notes(state: State) -> Iterator[tuple[str, bool]]:
    """Each note on the finished table, and whether it keeps the run from ending as `done`."""
    plan = state.plan
    rows = state.coverage.shown_rows()
    if state.held_rows:
        rows = [row for row in rows if row.id not in state.held_rows]
    columns = [name for name in plan.shown_columns if name not in plan.main.key]
    cited: list[Finding] = []
    for name in (name for name in columns if name not in plan.formulas):
        cells = (row.cell(name) for row in rows)
        winners = filter(None, (cell.verdict.winner for cell in cells if not cell.pin))
        findings = list(islice(winners, MAX_VALUES_REVIEWED))
        cited += findings
        is_same = len({f.value for f in findings}) == 1 and len({f.source for f in findings}) >= MIN_PAGES_TO_SUSPECT
        if is_same and plan.columns[name].type not in ("bool", "category"):
            yield f"{_SAME} {plan.column_name(name)}. Check that it is each row's, and not the site's own.", True
        worded = (finding.raw for finding in findings if not finding.raw[-1:].isdecimal())
        if wants_bare_figures(plan.columns[name]) and len(units_in(worded)) > 1:
            yield f"{_MIXED} {plan.column_name(name)}. Give the column a unit.", True
    if plan.rows_given and cited:
        yield from ((note, True) for note in topic.unmatched_note(_unmatched_words(state, cited)))
    if plan.rows_given and columns and not (state.request.rows_given or cited):
        yield _ROWS_UNPROVEN, True
    unfilled = state.tally(_unfilled_cells, rows).counts
    if unfilled["suggested"]:
        yield _SUGGESTED, False
    if 3 * unfilled["blank"] > len(rows) * len(columns):
        yield _WITH_A_MODEL, False


def _unmatched_words(state: State, cited: list[Finding]) -> list[str]:
    """The words that say which values are meant, and that none of these findings has in or around its quote."""
    if not (narrowing := topic.narrowing_words(state.plan)):
        return []
    sources = state.coverage.sources
    said = {f"{sources[f.source].url} {sources[f.source].title} {f.section} {f.label} {f.quote}" for f in cited}
    said |= {str(period_in(f"{f.how} {f.label}")) for f in cited}  # "FY22" accounts for 2022
    recipes = (state.recipes[name].recipe for name in {f.recipe for f in cited} if name in state.recipes)
    said |= {topic.applied_by(convert(recipe, Recipe)) for recipe in recipes}
    return [word for word in topic.unmatched(state.plan, " ".join(said)) if word in narrowing]


def _unfilled_cells(state: State, row: Row) -> Iterator[str]:
    for name in (name for name in state.plan.shown_columns if name not in state.plan.main.key):
        if state.coverage.value(row, name) is None:
            yield "blank"
        if open_suggestions(state.coverage, row, name):
            yield "suggested"
