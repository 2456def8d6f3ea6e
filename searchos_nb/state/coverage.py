"""The coverage map: rows, their cells, and what each cell shows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from msgspec import structs

from searchos_nb.state import events as e
from searchos_nb.state.evidence import Finding, FindingStatus, Source, Verdict, shape_of, weigh
from searchos_nb.state.retyping import read_again, refit, unit_in
from searchos_nb.state.schema import Plan, TableSpec
from searchos_nb.values import Data, compare, holds, identity, show, sort_key

Place = tuple[int, str]  # a row's id and a column's


@dataclass(slots=True)
class Cell:
    findings: tuple[int, ...] = ()
    verdict: Verdict = Verdict()  # noqa: RUF009 (immutable)
    pin: e.Pinned | None = None
    ruling: e.Chosen | None = None
    rejected: tuple[Data, ...] = ()
    looks: tuple[e.Looked, ...] = ()  # since it was last opened
    reopened: e.Reopened | None = None

    @property
    def in_conflict(self) -> bool:
        ruled = self.ruling and self.verdict.winner and self.ruling.finding == self.verdict.winner.id
        return bool(self.verdict.rivals) and not ruled and not self.pin

    @property
    def wants_second_opinion(self) -> bool:
        """The user asked for a repair, which the pages that gave its value cannot settle."""
        return bool(self.reopened and self.reopened.recheck and self.reopened.priority >= 1)

    @property
    def wants_value(self) -> bool:
        if self.pin or (self.looks and self.looks[-1].final):
            return False
        return self.verdict.winner is None or bool(self.reopened and self.reopened.recheck)


BLANK = Cell()


@dataclass(slots=True)
class Row:
    id: int
    table: str
    key: e.Key
    origin: Literal["given", "user", "found", "joined"]
    url: str | None = None
    version: int = 0  # findings about an earlier key do not count
    dropped: bool = False
    merged_into: int | None = None
    cells: dict[str, Cell] = field(default_factory=dict)

    def cell(self, column: str) -> Cell:
        """For reading only: untouched cells are all one object."""
        return self.cells.get(column, BLANK)


def key_identity(table: str, key: e.Key) -> tuple[str, ...]:
    return table, *("" if part is None else identity(part) for part in key)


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
        self._as_found: dict[int, Finding] = {}  # the originals of findings that were read again
        self._shapes: dict[str, str] = {}
        self._by_key: dict[tuple[str, ...], int] = {}  # former keys too, so that an old name is not found anew

    # Reading

    def find(self, table: str, key: e.Key) -> Row | None:
        """The row of that key, even a dropped one."""
        row = self._by_key.get(key_identity(table, key))
        return None if row is None else self.row(row)

    def is_former(self, row: Row, key: e.Key) -> bool:
        """Whether the user has changed the row's key from this one, which is then free for another."""
        return bool(row.version) and key_identity(row.table, key) != key_identity(row.table, row.key)

    def row(self, row_id: int) -> Row | None:
        row = self.rows.get(row_id)
        return self.row(row.merged_into) if row and row.merged_into is not None else row

    def current(self, source: str | None) -> Source | None:
        """The latest copy of a stored page. None if a refresh found it gone."""
        while source in self.replaced:
            source = self.replaced[source]
        return self.sources[source] if source else None

    def name(self, row: Row) -> str:
        parts = zip(self.plan.table(row.table).key, row.key, strict=True)
        return " ".join(show(v, self.plan.columns[c]) for c, v in parts if v is not None and c not in self.plan.context)

    def holder(self, row: Row, column: str) -> Row | None:
        """The row whose cell stands under `column` when `row` is joined along its foreign keys."""
        if column in self.plan.table(row.table).columns:
            return row
        home = self.plan.home(column)
        if home is self.plan.main:
            return None
        return self.parent(row, home)

    def parent(self, row: Row, table: TableSpec) -> Row | None:
        """The row of `table` that this one's foreign key names."""
        key = tuple(self.value(row, part) for part in table.key)
        parent = None if None in key else self.find(table.name, key)
        return parent if parent and not parent.dropped else None

    def value(self, row: Row, column: str) -> Data | None:
        table = self.plan.table(row.table)
        if column in table.key:
            return row.key[table.key.index(column)]
        if column not in table.columns:
            parent = self.holder(row, column)
            return self.value(parent, column) if parent else None
        cell = row.cell(column)
        if cell.pin:
            return cell.pin.value
        return cell.verdict.winner.value if cell.verdict.winner else None

    def status(self, finding: Finding) -> FindingStatus:
        row, column = self.rows[finding.row], self.plan.columns.get(finding.column)
        if finding.id in self.withdrawn or finding.version != row.version:
            return "withdrawn"
        if self.blocked and self.is_blocked(self.sources[finding.source].host):
            return "blocked"
        if column is None or finding.shape != self._shapes[finding.column]:
            return "unfit"
        return "rejected" if self.is_rejected(row, finding.column, finding.value) else "active"

    def is_blocked(self, host: str) -> bool:
        return any(host == blocked or host.endswith(f".{blocked}") for blocked in self.blocked)

    def is_rejected(self, row: Row, column: str, value: Data) -> bool:
        return any(compare(value, other, self.plan.columns[column]) == "same" for other in row.cell(column).rejected)

    def evidence(self, row: Row, column: str) -> list[Finding]:
        return [self.findings[finding] for finding in row.cell(column).findings]

    def active(self, row: Row, column: str) -> list[Finding]:
        return [finding for finding in self.evidence(row, column) if self.status(finding) == "active"]

    def stands(self, row: Row) -> bool:
        """Whether a row belongs in its table, as far as is known."""
        if row.dropped or row.merged_into is not None:
            return False
        if row.origin != "found":
            return True
        supported = any(row.cell(column).verdict.winner for column in self.plan.table(row.table).key)
        if not (supported or any(cell.pin for cell in row.cells.values())):
            return False
        return row.table != self.plan.main.name or False not in self.verdicts(row)

    def verdicts(self, row: Row) -> Iterator[bool | None]:
        """For each condition on a column, whether a main row meets it; None where that is not known."""
        for condition in self.plan.conditions:
            if column := self.plan.columns.get(condition.column):
                value, cell = self.value(row, condition.column), row.cell(condition.column)
                met = None if value is None else holds(condition, value, column)
                # A row is not hidden on a disputed value, where nobody would see the dispute.
                rivals = cell.verdict.rivals if met is False and cell.in_conflict else ()
                yield True if any(holds(condition, rival.value, column) for rival in rivals) else met

    def candidates(self, table: str) -> list[Row]:
        """A table's rows before any order or limit."""
        rows = [row for row in self.rows.values() if row.table == table and self.stands(row)]
        if table == self.plan.main.name:
            return rows
        spec = self.plan.table(table)
        used = {parent.id for row in self.contenders() if (parent := self.parent(row, spec))}
        return [row for row in rows if row.id in used or row.origin == "user"]

    def contenders(self) -> list[Row]:
        """The main rows that are shown, and those past the limit whose place in the order is not known yet."""
        plan, rows = self.plan, self.shown()
        if not (plan.limit and plan.order in plan.columns):
            return rows
        listed = {row.id for row in rows}
        rest = (row for row in self.candidates(plan.main.name) if row.id not in listed)
        return rows + [row for row in rest if self.value(row, plan.order) is None]

    def shown(self, table: str | None = None) -> list[Row]:
        """A table's rows as the user sees them."""
        plan = self.plan
        rows = self.candidates(table or plan.main.name)
        if table not in (None, plan.main.name):
            return rows
        if plan.order in plan.columns:
            values = {row.id: self.value(row, plan.order) for row in rows}
            keys = {row: sort_key(v, plan.columns[plan.order]) for row, v in values.items() if v is not None}
            ranked = sorted((r for r in rows if r.id in keys), key=lambda r: keys[r.id], reverse=plan.descending)
            rows = ranked + [row for row in rows if row.id not in keys]
        if plan.limit:
            rows = [row for place, row in enumerate(rows) if place < plan.limit or row.origin != "found"]
        return rows

    # Folding

    def set_plan(self, plan: Plan) -> None:
        before, self.plan = self._shapes, plan
        self._shapes = {name: shape_of(column) for name, column in plan.columns.items()}
        for column in (name for name in before | self._shapes if before.get(name) != self._shapes.get(name)):
            for row in self.rows.values():
                if column in plan.columns:
                    self._reshape(row, column, unit_in(before.get(column, "")))
                elif column in row.cells:
                    self.settle(row, column)

    def add_row(self, event: e.RowAdded) -> None:
        if known := self.row(event.id):
            known.dropped, known.origin = False, event.origin
        elif table := next((table for table in self.plan.tables if table.name == event.table), None):
            key = tuple(refit(value, self.plan.columns[c]) for c, value in zip(table.key, event.key, strict=True))
            self.rows[event.id] = Row(event.id, event.table, key, event.origin, event.url)
            self._by_key[key_identity(event.table, key)] = event.id

    def change_key(self, row: Row, key: e.Key, version: int) -> None:
        row.key, row.version, row.origin, row.url = key, version, "user", None
        self._by_key[key_identity(row.table, key)] = row.id
        for column, cell in row.cells.items():
            cell.looks, cell.ruling = (), None
            self.settle(row, column)

    def merge(self, kept: Row, merged: Row) -> None:
        merged.merged_into = kept.id
        for column, theirs in merged.cells.items():
            cell = self.touch(kept, column)
            for finding in theirs.findings:
                version = kept.version if self.findings[finding].version == merged.version else -1
                for table in filter(lambda table: finding in table, (self.findings, self._as_found)):
                    table[finding] = structs.replace(table[finding], row=kept.id, version=version)
            cell.findings += theirs.findings
            cell.rejected += theirs.rejected
            cell.pin, cell.ruling = cell.pin or theirs.pin, cell.ruling or theirs.ruling
            self.settle(kept, column)
        merged.cells = {}

    def add_finding(self, finding: Finding) -> None:
        if row := self.rows.get(finding.row):
            self.findings[finding.id] = finding
            cell = self.touch(row, finding.column)
            cell.findings += (finding.id,)
            rivals = len(cell.verdict.rivals)
            self._read_again(finding.id)
            self.settle(row, finding.column)
            if len(cell.verdict.rivals) > rivals:  # a ruling did not weigh this value
                self.reopen_conflict(row, finding.column)

    def reopen_conflict(self, row: Row, column: str) -> None:
        if (cell := row.cell(column)).ruling and not cell.ruling.by_user:
            cell.ruling = None
            self.settle(row, column)

    def touch(self, row: Row, column: str) -> Cell:
        return row.cells.get(column) or row.cells.setdefault(column, Cell())

    def settle(self, row: Row, column: str) -> None:
        """Pick a cell's winner again. A cell that loses its value is open for another look."""
        cell, active = self.touch(row, column), self.active(row, column)
        table = self.plan.table(row.table)
        if column not in self.plan.columns:
            cell.verdict = Verdict()
        elif column in table.key:  # other spellings of a name are aliases, not rivals
            name = row.key[table.key.index(column)]
            cell.verdict = Verdict(min(active, key=lambda finding: finding.value != name, default=None))
        else:
            had_value = cell.verdict.winner is not None
            choice = cell.ruling.finding if cell.ruling else None
            cell.verdict = weigh(active, self.plan.columns[column], self.sources, choice)
            if had_value and cell.verdict.winner is None:
                cell.looks = ()

    def settle_findings(self, findings: Iterable[int]) -> set[int]:
        places = {(f.row, f.column) for f in map(self.findings.get, findings) if f}
        for row, column in places:
            self.settle(self.rows[row], column)
        return {row for row, _ in places}

    def _reshape(self, row: Row, name: str, old_unit: str) -> None:
        column, key = self.plan.columns[name], self.plan.table(row.table).key
        if name in key:
            row.key = tuple(refit(v, column) if c == name else v for c, v in zip(key, row.key, strict=True))
            self._by_key.setdefault(key_identity(row.table, row.key), row.id)
        if cell := row.cells.get(name):
            cell.pin = cell.pin and structs.replace(cell.pin, value=refit(cell.pin.value, column, old_unit))
            rejected = (refit(value, column, old_unit) for value in cell.rejected)
            cell.rejected = tuple(value for value in rejected if value is not None)
            for finding in cell.findings:
                self._read_again(finding)
            self.settle(row, name)

    def _read_again(self, finding_id: int) -> None:
        finding = self.findings[finding_id] = self._as_found.get(finding_id, self.findings[finding_id])
        column = self.plan.columns.get(finding.column)
        if column and finding.shape != self._shapes[finding.column]:
            self._as_found[finding_id] = finding
            self.findings[finding_id] = read_again(finding, column, self.sources[finding.source])
