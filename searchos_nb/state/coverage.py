"""The coverage map: rows, their cells, and what each cell shows."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy

from msgspec import structs

from searchos_nb.errors import BadInput
from searchos_nb.state import events as e
from searchos_nb.state.evidence import (
    WORDS,
    Finding,
    FindingStatus,
    Source,
    Verdict,
    compare_findings,
    read_again,
    refit,
    shape_of,
    unit_in,
    weigh_findings,
)
from searchos_nb.state.formulas import FormulaCalculator
from searchos_nb.state.frontier import Lead
from searchos_nb.state.rows import BLANK, Cell, Row, key_identity, key_text
from searchos_nb.state.schema import Plan, TableSpec
from searchos_nb.state.tally import ChangeJournal
from searchos_nb.text.patterns import is_under
from searchos_nb.values import Condition, Data, compare, holds, rounded, show, sort_key


class Coverage:
    """The tables as the evidence and the user's edits leave them. Only the fold changes it."""

    def __init__(self) -> None:
        self.plan = Plan({}, (TableSpec("main", (), ()),))
        self.rows: dict[int, Row] = {}
        self.findings: dict[int, Finding] = {}  # as their columns now read them
        self.sources: dict[str, Source] = {}
        self.replaced: dict[str, str | None] = {}  # pages of which a refresh found a newer copy, or none
        self.blocked: dict[str, str] = {}  # hosts, with the reason
        self.withdrawn: dict[int, str] = {}
        self.refuted: set[int] = set()  # those of the withdrawn that the judge found wrong
        self.doubts: set[int] = set()  # findings whose doubt is not settled
        self.accepted: dict[tuple[str, str], str | None] = {}  # by column and label: the column's description then
        self.unchecked: set[int] = set()  # rows
        self.leads: dict[int, tuple[Lead, ...]] = {}  # by row
        self.recipe_uses: Counter[str] = Counter()  # findings, by the recipe that read them
        self.citing: defaultdict[str, list[int]] = defaultdict(list)  # findings, by each page that they quote
        self.corrected: set[int] = set()  # rows in which the user has set or rejected a value
        self.journal = ChangeJournal()
        self.calculator = FormulaCalculator(self)
        self._as_found: dict[int, Finding] = {}  # the originals of findings that were read again
        self._shapes: dict[str, str] = {}
        # The main table's rows that stand as of a version, in order and by id.
        self._main_rows: tuple[int, Sequence[Row], set[int]] = (-1, [], set())
        self._by_key: dict[tuple[str, ...], int] = {}  # former keys too, so that an old name is not found anew

    # Reading

    @property
    def version(self) -> int:
        """A number that grows with every change to a row."""
        return self.journal.version

    def changed_since(self, version: int) -> list[int] | None:
        """The rows that may read otherwise than at that version, or None for any of them."""
        changed = self.journal.since(version)
        if changed and (len(self.plan.tables) > 1 or any(map(self.calculator.spans_rows, self.plan.formulas))):
            return None  # rows then bear on each other
        return changed

    def find_row(self, table: str, key: e.Key) -> Row | None:
        """The row that has a key, even if it was dropped."""
        row = self._by_key.get(key_identity(table, key))
        return None if row is None else self.row(row)

    def is_former_key(self, row: Row, key: e.Key) -> bool:
        """Whether the user has changed the row's key from this one, which is then free for another."""
        return bool(row.version) and key_identity(row.table, key) != key_identity(row.table, row.key)

    def row(self, row_id: int) -> Row | None:
        """The row with an id or, if it was merged into another, that one."""
        row = self.rows.get(row_id)
        return self.row(row.merged_into) if row and row.merged_into is not None else row

    def latest_copy(self, source: str | None) -> Source | None:
        """The latest copy of a stored page. None if a refresh found it gone."""
        while source in self.replaced:
            source = self.replaced[source]
        return self.sources[source] if source else None

    def row_name(self, row: Row, between: str = " ") -> str:
        """A row's key as text, without the parts that only tell namesakes apart."""
        parts = zip(self.plan.table(row.table).key, row.key, strict=True)
        return between.join(
            key_text(v, self.plan.columns[c]) for c, v in parts if v is not None and c not in self.plan.context
        )

    def row_holding(self, row: Row, column: str) -> Row | None:
        """The row whose cell stands under `column` when `row` is joined along its foreign keys."""
        if column in self.plan.table(row.table).columns:
            return row
        home = self.plan.table_of(column)
        if home is self.plan.main:
            return None
        return self.joined_row(row, home)

    def joined_row(self, row: Row, table: TableSpec) -> Row | None:
        """The row of `table` that this one's foreign key names."""
        key = tuple(self.value(row, part) for part in table.key)
        parent = None if None in key else self.find_row(table.name, key)
        return parent if parent and not parent.dropped else None

    def value(self, row: Row, column: str) -> Data | None:
        """A cell's value as `df` has it, rounded if its column asks for that."""
        value = self.exact_value(row, column)
        spec = self.plan.columns.get(column)
        if spec is None or spec.decimals is None or column in self.plan.table(row.table).key:
            return value
        return value if (self.row_holding(row, column) or row).cell(column).pin else rounded(value, spec)

    def cell_text(self, row: Row, column: str) -> str:
        """A cell as it is written out: its value in the column's format, or the word that stands in place of one."""
        if (value := self.value(row, column)) is not None:
            return show(value, self.plan.columns[column])
        cell = (self.row_holding(row, column) or row).cell(column)
        return str(cell.words.value) if cell.words and not cell.pin else ""

    def exact_value(self, row: Row, column: str) -> Data | None:
        """A cell's value before any rounding, as formulas and conditions take it."""
        table = self.plan.table(row.table)
        if column in table.key:
            return row.key[table.key.index(column)]
        if column not in table.columns:
            parent = self.row_holding(row, column)
            return self.exact_value(parent, column) if parent else None
        cell = row.cell(column)
        if cell.pin:
            return cell.pin.value
        if self.plan.columns[column].formula:
            return self.calculator.value(row, column)
        return cell.verdict.winner.value if cell.verdict.winner else None

    def is_computed(self, row: Row, column: str) -> bool:
        """Whether a cell's value comes from a formula. It does not where the user has set it."""
        return bool(self.plan.columns[column].formula) and not (self.row_holding(row, column) or row).cell(column).pin

    def inputs(self, row: Row, column: str) -> list[tuple[Row, str]]:
        """The cells that are looked up or typed for this one to have a value: itself, unless it is computed."""
        if (holder := self.row_holding(row, column)) is None:
            return []
        if not self.is_computed(holder, column):
            return [(holder, column)]
        cells = (leaf for cell in self.calculator.input_cells(holder, column) for leaf in self.inputs(*cell))
        return list({(other.id, name): (other, name) for other, name in cells}.values())

    def cited_findings(self, row: Row, column: str) -> list[Finding]:
        """The findings that a cell's value rests on. A value of the user's own has none."""
        if not self.plan.columns[column].formula:
            cell = holder.cell(column) if (holder := self.row_holding(row, column)) else BLANK
            return [finding] if (finding := cell.verdict.winner or cell.words) and not cell.pin else []
        if self.value(row, column) is None:
            return []
        cells = (other.cell(name) for other, name in self.inputs(row, column))
        return [finding for cell in cells if (finding := cell.verdict.winner or cell.words) and not cell.pin]

    def support(self, row: Row, column: str) -> int:
        """How many independent sources give a cell's value. For a computed one, its least supported input's."""
        if self.value(row, column) is None:
            return 0
        return min((len(self.agreeing_origins(*cell)) for cell in self.inputs(row, column)), default=0)

    def agreeing_origins(self, row: Row, column: str) -> set[str]:
        """The independent sources that give a cell's value. Copies of one text count once."""
        value = self.value(row, column)
        spec = self.plan.columns[column]
        is_key = column in self.plan.table(row.table).key
        winner = row.cell(column).verdict.winner

        def agrees(finding: Finding) -> bool:
            if winner and not row.cell(column).pin:
                return is_key or compare_findings(finding, winner, spec) != "different"
            return value is not None and compare(finding.value, value, spec) != "different"

        sources = (self.sources[finding.source] for finding in self.active_findings(row, column) if agrees(finding))
        return {source.origin for source in {source.digest or source.id: source for source in sources}.values()}

    def finding_status(self, finding: Finding) -> FindingStatus:
        """Whether a finding counts towards its cell's value ("active") and, if not, why."""
        row = self.rows[finding.row]
        column = self.plan.columns.get(finding.column)
        if finding.id in self.withdrawn or finding.version != row.version:
            return "withdrawn"
        if self.blocked and any(self.is_blocked(self.sources[source].host) for source in finding.sources):
            return "blocked"
        if column is None or finding.shape != self._shapes[finding.column]:
            return "unfit"
        if row.id in self.corrected and self.is_rejected(row, finding.column, finding.value):
            return "rejected"
        if finding.suggested and not self.is_accepted(finding.column, finding.label):
            ruling = row.cell(finding.column).ruling
            return "active" if ruling and ruling.finding == finding.id else "suggested"
        return "doubted" if finding.id in self.doubts else "active"

    def as_found(self, number: int) -> Finding:
        """A finding before any change of its column's type or unit."""
        return self._as_found.get(number, self.findings[number])

    def is_accepted(self, column: str, label: str) -> bool:
        """Whether the user has accepted a suggested label for the column, as it is now described."""
        place = column, label
        return place in self.accepted and self.accepted[place] == self.plan.columns[column].description

    def is_blocked(self, host: str) -> bool:
        """Whether the user has blocked a host, or a domain that it is part of."""
        return any(is_under(host, blocked) for blocked in self.blocked)

    def is_rejected(self, row: Row, column: str, value: Data) -> bool:
        """Whether the user has rejected this value for the cell."""
        spec = self.plan.columns[column]
        rejected = row.cell(column).rejected
        if not rejected:
            return False
        words = {finding.value for finding in self.all_findings(row, column) if finding.shape == WORDS}
        if isinstance(value, str) and (spec.numeric or value in words):
            return value in rejected
        return any(compare(value, other, spec) == "same" for other in rejected if other not in words)

    def all_findings(self, row: Row, column: str) -> list[Finding]:
        """All of a cell's findings, whatever their status."""
        return [self.findings[finding] for finding in row.cell(column).findings]

    def active_findings(self, row: Row, column: str) -> list[Finding]:
        """The findings that count towards a cell's value."""
        return [finding for finding in self.all_findings(row, column) if self.finding_status(finding) == "active"]

    def live_findings(self, row: Row, column: str) -> list[Finding]:
        """The active findings, and those that wait for the judge or the user."""
        return [
            f for f in self.all_findings(row, column) if self.finding_status(f) in ("active", "doubted", "suggested")
        ]

    def open_doubts(self) -> list[Finding]:
        """The findings that wait for the judge, in rows that stand."""
        findings = (self.findings[number] for number in sorted(self.doubts))
        return [f for f in findings if self.finding_status(f) == "doubted" and self.belongs(self.rows[f.row])]

    def belongs(self, row: Row) -> bool:
        """Whether a row belongs in its table, as far as is known and whatever the other rows are."""
        if row.dropped or row.merged_into is not None:
            return False
        if row.table == self.plan.groups or not self.must_qualify(row):
            return True
        return self.is_attested(row) and (row.table != self.plan.main.name or not self.failed_condition(row))

    def is_attested(self, row: Row) -> bool:
        """Whether a source that still counts names the row, or the user has a stake in it."""
        named = any(row.cell(column).verdict.winner for column in self.plan.table(row.table).key)
        return named or row.origin == "given" or any(cell.pin for cell in row.cells.values())

    def must_qualify(self, row: Row) -> bool:
        """Whether the conditions and the limit apply to a row. One that the user supplied always stays."""
        if row.table == self.plan.groups:
            return row.origin != "user"
        return row.origin == "found" or (row.origin == "given" and self.plan.selects)

    def test_conditions(self, row: Row, *, among_others: bool = False) -> Iterator[tuple[Condition, bool | None]]:
        """Each condition on a row, with whether it is met; None where that is not known.

        Those on ranks and on groups are tested `among_others`: the rows that meet the rest.
        """
        plan = self.plan
        if row.table != (plan.answer_table if among_others else plan.main).name:
            return
        for condition in plan.conditions:
            if (column := plan.columns.get(condition.column)) and self._is_among_others(condition) == among_others:
                value = self.exact_value(row, condition.column)
                cell = row.cell(condition.column)
                met = None if value is None else holds(condition, value, column)
                # A row is not hidden on a disputed value, where nobody would see the dispute.
                rivals = cell.verdict.rivals if met is False and cell.in_conflict else ()
                yield condition, any(holds(condition, rival.value, column) for rival in rivals) or met
        for criterion in () if among_others else plan.criteria:
            cell = row.cell(criterion)
            value = self.value(row, criterion)
            is_open = cell.doubted or cell.wants_value or (cell.in_conflict and not cell.ruling)
            # One that could not be tested is not met: the row must not pass for one that qualifies.
            yield Condition(criterion, "=", "yes"), True if value else None if is_open else False

    def _is_among_others(self, condition: Condition) -> bool:
        column = condition.column
        return self.plan.table_of(column).name == self.plan.groups or self.calculator.spans_rows(column)

    def failed_condition(self, row: Row, *, among_others: bool = False) -> Condition | None:
        """The first condition that a row is known not to meet."""
        return next((test for test, met in self.test_conditions(row, among_others=among_others) if met is False), None)

    def is_untested(self, row: Row) -> bool:
        """Whether a row lacks the value on which one of its conditions is tested."""
        tests = (
            (*self.test_conditions(row), *self.test_conditions(row, among_others=True))
            if self.must_qualify(row)
            else ()
        )
        return any(met is None for _, met in tests)

    def excluded_rows(self) -> list[tuple[Row, Condition]]:
        """The rows that a condition keeps out, each with the first that does."""
        rows = (row for row in self.rows.values() if not row.dropped and row.merged_into is None)
        listed = (row for row in rows if self.must_qualify(row) and (self.is_attested(row) or self.belongs(row)))
        tested = ((row, self.failed_condition(row) or self.failed_condition(row, among_others=True)) for row in listed)
        return [(row, failed) for row, failed in tested if failed]

    def candidate_rows(self, table: str) -> Sequence[Row]:
        """A table's rows before any order or limit."""
        if table == self.plan.main.name:
            return self._belonging_in_main()
        rows = [row for row in self.rows.values() if row.table == table and self.belongs(row)]
        spec = self.plan.table(table)
        used = {parent.id for row in self.shown_or_unranked_rows() if (parent := self.joined_row(row, spec))}
        return [row for row in rows if row.id in used or row.origin == "user"]

    def _belonging_in_main(self) -> Sequence[Row]:
        """The main table's rows that stand. It is the same list until one has come or gone, so nobody may change it."""
        (version, rows, ids), now, main = self._main_rows, self.version, self.plan.main.name
        changed = self.changed_since(version)
        if changed is None or any((n in self.rows and self.belongs(self.rows[n])) != (n in ids) for n in changed):
            rows = [row for row in self.rows.values() if row.table == main and self.belongs(row)]
            ids = {row.id for row in rows}
        self._main_rows = now, rows, ids
        return rows

    def shown_or_unranked_rows(self) -> Sequence[Row]:
        """The main rows that are shown, and those past the limit whose place in the order is not known yet."""
        plan = self.plan
        rows = self.shown_rows()
        if plan.groups or not (plan.limit and plan.order in plan.columns):
            return rows
        listed = {row.id for row in rows}
        rest = (row for row in self.candidate_rows(plan.main.name) if row.id not in listed)
        return [*rows, *(row for row in rest if self.value(row, plan.order) is None)]

    def shown_rows(self, table: str | None = None) -> Sequence[Row]:
        """A table's rows as the user sees them. By default, the main table's."""
        plan = self.plan
        rows = self.candidate_rows(table := table or plan.main.name)
        if table != plan.answer_table.name:
            return rows
        if (plan.groups or plan.formulas) and plan.conditions:
            rows = [r for r in rows if not (self.must_qualify(r) and self.failed_condition(r, among_others=True))]
        if plan.order in plan.columns:
            values = {row.id: self.exact_value(row, plan.order) for row in rows}
            keys = {row: sort_key(v, plan.columns[plan.order]) for row, v in values.items() if v is not None}
            ranked = sorted((r for r in rows if r.id in keys), key=lambda r: keys[r.id], reverse=plan.descending)
            rows = ranked + [row for row in rows if row.id not in keys]
        if plan.limit:
            rows = [row for place, row in enumerate(rows) if place < plan.limit or not self.must_qualify(row)]
        return rows

    def answer_rows(self) -> Sequence[Row]:
        """The rows of `df`."""
        return self.shown_rows(self.plan.answer_table.name)

    def recalculated(self, plan: Plan) -> "Coverage":
        """The same rows, for reading only, with no result remembered."""
        anew = copy(self)
        anew.plan = plan
        anew._main_rows = (-1, [], set())
        anew.calculator = FormulaCalculator(anew)
        return anew

    def without_rows(self) -> "Coverage":
        """A copy that has neither rows nor findings, which a snapshot keeps apart."""
        bare = self.recalculated(self.plan)
        bare.rows = {}
        bare.findings = {}
        return bare

    def try_formulas(self, plan: Plan) -> None:
        """Raise BadInput if a new or changed formula of that plan fails on these rows, as one that runs away does."""
        trial = self.recalculated(plan)
        for column in (name for name in plan.formulas if plan.columns[name] != self.plan.columns.get(name)):
            for row in trial.candidate_rows(plan.table_of(column).name):
                trial.value(row, column)
            if error := trial.calculator.error(column):
                raise BadInput(error)

    def digest(self, *, values: bool = True) -> str:
        """A hash of the plan and of the rows of all tables, to tell whether they have changed."""
        tables = ((table.columns if values else table.key, self.shown_rows(table.name)) for table in self.plan.tables)
        cells = [[self.value(row, column) for column in columns] for columns, rows in tables for row in rows]
        return hashlib.sha256(ascii((str(self.plan), cells)).encode()).hexdigest()[:16]

    # Folding

    def set_plan(self, plan: Plan) -> None:
        """Take a new plan, and read again the findings of each column whose type, unit or checks it changes."""
        before, self.plan = self._shapes, plan
        self.calculator = FormulaCalculator(self)
        self._shapes = {name: shape_of(column) for name, column in plan.columns.items()}
        for column in (name for name in before | self._shapes if before.get(name) != self._shapes.get(name)):
            for row in self.rows.values():
                if column in plan.columns:
                    self._reshape(row, column, unit_in(before.get(column, "")))
                elif column in row.cells:
                    self.pick_winner(row, column)

    def add_row(self, event: e.RowAdded) -> None:
        """Add a row, or bring back one that was dropped."""
        if known := self.row(event.id):
            known.dropped, known.origin = False, event.origin
        elif table := next((table for table in self.plan.tables if table.name == event.table), None):
            key = tuple(refit(value, self.plan.columns[c]) for c, value in zip(table.key, event.key, strict=True))
            self.rows[event.id] = Row(event.id, event.table, key, event.origin, event.url)
            self._by_key[key_identity(event.table, key)] = event.id
            if event.unchecked:
                self.unchecked.add(event.id)

    def widen_key(self, column: str) -> None:
        """Make a column part of the main table's key."""
        plan = self.plan
        rows = [(row, self.value(row, column)) for row in self.rows.values() if row.table == plan.main.name]
        main = structs.replace(plan.main, key=(*plan.main.key, column))
        self.plan = structs.replace(plan, tables=(main, *plan.tables[1:]), context=(*plan.context, column))
        self.calculator = FormulaCalculator(self)
        for row, value in rows:
            row.key = (*row.key, value)
            self._by_key[key_identity(row.table, row.key)] = row.id
            self.pick_winner(row, column)

    def change_key(self, row: Row, key: e.Key, version: int) -> None:
        """Rename a row. What was found under its old name no longer counts."""
        row.key = key
        row.version = version
        row.origin = "user"
        row.url = None
        self._by_key[key_identity(row.table, key)] = row.id
        self.leads.pop(row.id, None)
        for column, cell in row.cells.items():
            cell.looks = ()
            cell.ruling = None
            self.pick_winner(row, column)

    def merge(self, kept: Row, merged: Row) -> None:
        """Move one row's findings and edits into another."""
        merged.merged_into = kept.id
        if merged.id in self.corrected:
            self.corrected.add(kept.id)
        for column, theirs in merged.cells.items():
            cell = self.cell_to_change(kept, column)
            for finding in theirs.findings:
                version = kept.version if self.findings[finding].version == merged.version else -1
                for table in filter(lambda table: finding in table, (self.findings, self._as_found)):
                    table[finding] = structs.replace(table[finding], row=kept.id, version=version)
            cell.findings += theirs.findings
            cell.rejected += theirs.rejected
            cell.pin, cell.ruling = cell.pin or theirs.pin, cell.ruling or theirs.ruling
            self.pick_winner(kept, column)
        merged.cells = {}

    def add_finding(self, finding: Finding) -> None:
        """Add a finding to its cell, and pick the cell's value again."""
        if row := self.rows.get(finding.row):
            self.findings[finding.id] = finding
            for source in finding.sources:
                self.citing[source].append(finding.id)
            if finding.doubt:
                self.doubts.add(finding.id)
            if finding.recipe:
                self.recipe_uses[finding.recipe] += 1
            cell = self.cell_to_change(row, finding.column)
            cell.findings += (finding.id,)
            rivals = len(cell.verdict.rivals)
            if finding.shape != self._shapes.get(finding.column):
                self._read_again(finding.id)
            self.pick_winner(row, finding.column)
            if len(cell.verdict.rivals) > rivals:  # a ruling did not weigh this value
                self.reopen_conflict(row, finding.column)

    def replace_page(self, old: str, new: str | None) -> set[int]:
        """Withdraw every finding on a page that has changed or gone. Gives the rows that this changes."""
        self.replaced.pop(new or "", None)  # a page may change back
        if old == new:
            return set()
        self.replaced[old], stale = new, self.citing.get(old, [])
        self.withdrawn |= dict.fromkeys(stale, "The page has changed." if new else "The page is gone.")
        return self.pick_winners(stale)

    def settle_doubts(self, findings: Iterable[int], reason: str) -> set[int]:
        """Let doubted findings count, now that the judge has seen them. Gives the rows that this changes."""
        settled = self.doubts.intersection(findings)
        self.doubts -= settled
        for number in settled:
            for table in (self.findings, self._as_found):
                if number in table and not table[number].reason:
                    table[number] = structs.replace(table[number], reason=reason)
            self.reopen_conflict(self.rows[self.findings[number].row], self.findings[number].column)
        return self.pick_winners(settled)

    def reopen_conflict(self, row: Row, column: str) -> None:
        """Forget the judge's ruling on a cell, so that it is weighed again. The user's stays."""
        if (cell := row.cell(column)).ruling and not cell.ruling.by_user:
            cell.ruling = None
            self.pick_winner(row, column)

    def cell_to_change(self, row: Row, column: str) -> Cell:
        """A row's cell for changing, which is made if the row has none yet."""
        return row.cells.get(column) or row.cells.setdefault(column, Cell())

    def pick_winner(self, row: Row, column: str) -> None:
        """Pick a cell's winner again. A cell that loses its value is open for another look."""
        cell = self.cell_to_change(row, column)
        table = self.plan.table(row.table)
        active = []
        cell.doubted = False
        for number in cell.findings:
            if (status := self.finding_status(finding := self.findings[number])) == "active":
                active.append(finding)
            elif status == "doubted":
                cell.doubted = True
        if column not in self.plan.columns:
            cell.verdict = Verdict()
        elif column in table.key:  # other spellings of a name are aliases, not rivals
            name = row.key[table.key.index(column)]
            cell.verdict = Verdict(min(active, key=lambda finding: finding.value != name, default=None))
        else:
            had_value = cell.verdict.winner or cell.words
            choice = cell.ruling.finding if cell.ruling else None
            cell.verdict = weigh_findings(active, self.plan.columns[column], self.sources, choice)
            cell.words = None if cell.verdict.winner else self._words(row, column)
            if had_value and not (cell.verdict.winner or cell.words):
                cell.looks = ()

    def _words(self, row: Row, column: str) -> Finding | None:
        stated = (finding for finding in self.all_findings(row, column) if finding.shape == WORDS)
        return next(
            (f for f in stated if self.finding_status(f) == "unfit" and f.value not in row.cell(column).rejected), None
        )

    def pick_winners(self, findings: Iterable[int]) -> set[int]:
        """Pick the winners of these findings' cells again. Gives their rows."""
        places = {(f.row, f.column) for f in map(self.findings.get, findings) if f}
        for row, column in places:
            self.pick_winner(self.rows[row], column)
        return {row for row, _ in places}

    def _reshape(self, row: Row, name: str, old_unit: str) -> None:
        """Fit a row's key, pin and findings in one column to that column's new type or unit."""
        column = self.plan.columns[name]
        key = self.plan.table(row.table).key
        if name in key:
            row.key = tuple(refit(v, column) if c == name else v for c, v in zip(key, row.key, strict=True))
            self._by_key.setdefault(key_identity(row.table, row.key), row.id)
        if cell := row.cells.get(name):
            cell.pin = cell.pin and structs.replace(cell.pin, value=refit(cell.pin.value, column, old_unit))
            rejected = (refit(value, column, old_unit) for value in cell.rejected)
            cell.rejected = tuple(value for value in rejected if value is not None)
            for finding in cell.findings:
                self._read_again(finding)
            self.pick_winner(row, name)

    def _read_again(self, finding_id: int) -> None:
        finding = self.findings[finding_id] = self.as_found(finding_id)
        column = self.plan.columns.get(finding.column)
        if column and finding.shape != self._shapes[finding.column]:
            self._as_found[finding_id] = finding
            self.findings[finding_id] = read_again(finding, column, self.sources[finding.source])
