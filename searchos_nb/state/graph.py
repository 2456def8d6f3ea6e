"""The evidence graph: entities, findings and sources."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import TYPE_CHECKING

from searchos_nb.state.coverage import Coverage
from searchos_nb.state.evidence import compare_findings
from searchos_nb.state.rows import Row
from searchos_nb.values import show

if TYPE_CHECKING:
    import networkx as nx


def evidence_graph(
    coverage: Coverage, rows: Iterable[Row] | None = None, address: Callable[[str], str] = str
) -> "nx.MultiDiGraph[str]":
    """Nodes and edges each have a `kind`.

    source -support-> finding -about-> entity -refers-> entity (a foreign key). Between a cell's active findings:
    `support` where they agree, `refine` from the more precise, and `conflict`. A computed cell is a node too:
    finding -input-> computed -about-> entity. A source goes by what `address` makes of its URL.
    """
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    plan = coverage.plan
    rows = [row for table in plan.tables for row in coverage.shown_rows(table.name)] if rows is None else list(rows)
    for row in rows:
        graph.add_node(f"entity:{row.id}", kind="entity", label=coverage.row_name(row), table=row.table, row_id=row.id)
        for column in plan.table(row.table).columns:
            _add_cell(graph, coverage, row, column, address)
    for row in rows:
        columns = plan.table(row.table).columns
        for table in (t for t in plan.tables[1:] if t.name != row.table and set(t.key) <= set(columns)):
            parent = coverage.find_row(table.name, tuple(coverage.value(row, part) for part in table.key))
            if parent and f"entity:{parent.id}" in graph:
                graph.add_edge(f"entity:{row.id}", f"entity:{parent.id}", kind="refers")
        for column in (column for column in columns if coverage.is_computed(row, column)):
            _add_computed(graph, coverage, row, column)
    return graph


def _add_computed(graph: "nx.MultiDiGraph[str]", coverage: Coverage, row: Row, name: str) -> None:
    if (value := coverage.value(row, name)) is None:
        return
    column = coverage.plan.columns[name]
    node = f"computed:{row.id}:{name}"
    label = f"{column.name}: {show(value, column)}"
    graph.add_node(
        node, kind="computed", label=label, row_id=row.id, column=column.name, value=value, formula=column.formula
    )
    graph.add_edge(node, f"entity:{row.id}", kind="about")
    for finding in coverage.cited_findings(row, name):
        if f"finding:{finding.id}" in graph:
            graph.add_edge(f"finding:{finding.id}", node, kind="input")


def _add_cell(
    graph: "nx.MultiDiGraph[str]", coverage: Coverage, row: Row, name: str, address: Callable[[str], str]
) -> None:
    column = coverage.plan.columns[name]
    cell = row.cell(name)
    for finding in coverage.all_findings(row, name):
        node = f"finding:{finding.id}"
        shown = finding.raw if coverage.finding_status(finding) == "unfit" else show(finding.value, column)
        graph.add_node(
            node,
            kind="finding",
            label=f"{column.name}: {shown}",
            row_id=row.id,
            column=column.name,
            value=finding.value,
            quote=finding.quote,
            method=finding.method,
            confidence=finding.confidence,
            status=coverage.finding_status(finding),
            chosen=finding == cell.verdict.winner and not cell.pin,
        )
        for source in map(coverage.sources.__getitem__, sorted(finding.sources)):
            url = address(source.url)
            graph.add_node(f"source:{url}", kind="source", label=source.title, url=url, host=source.host)
            graph.add_edge(f"source:{url}", node, kind="support")
        graph.add_edge(node, f"entity:{row.id}", kind="about")
    if name in coverage.plan.table(row.table).key:
        return
    for a, b in combinations(coverage.active_findings(row, name), 2):
        how = compare_findings(a, b, column)
        first, second = (a, b) if how == "finer" else (b, a)
        kind = {"same": "support", "different": "conflict"}.get(how, "refine")
        graph.add_edge(f"finding:{first.id}", f"finding:{second.id}", kind=kind)
