"""How many rows an open list has in all, judged by how much independent sources overlap."""

from collections import defaultdict
from itertools import combinations

from searchos_nb.state.rows import Row
from searchos_nb.state.state import State

MIRRORED = 0.9  # of their quotes in common


def estimate_rows(state: State) -> int | None:
    """How many rows there probably are, or None unless two independent sources list them.

    It is Chapman's capture and recapture, of the longest list against the rest.
    """
    plan, coverage = state.plan, state.coverage
    rows = state.coverage.shown_rows()
    if plan.rows_given or len(rows) == plan.limit:
        return len(rows)
    if sum(count > 1 for count in state.tally(_naming_origins, rows).counts.values()) < 2:
        return None
    seen: dict[str, set[int]] = defaultdict(set)
    quotes: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for finding in (f for column in plan.main.key for f in coverage.active_findings(row, column)):
            origin = coverage.sources[finding.source].origin
            seen[origin].add(row.id)
            if finding.quote != finding.raw:  # a bare name reads the same on every site
                quotes[origin].add(finding.quote)
    listings = sorted((origin for origin in seen if len(seen[origin]) > 1), key=lambda origin: -len(seen[origin]))
    mirrors = {b for a, b in combinations(listings, 2) if len(quotes[a] & quotes[b]) >= MIRRORED * len(seen[b])}
    lists = [seen[origin] for origin in listings if origin not in mirrors]
    if len(lists) < 2:
        return None
    longest = lists[0]
    others = set[int]().union(*lists[1:])
    total = (len(longest) + 1) * (len(others) + 1) / (len(longest & others) + 1) - 1
    estimate = max(len(rows), round(total))
    return min(estimate, plan.limit or estimate)


def _naming_origins(state: State, row: Row) -> set[str]:
    coverage = state.coverage
    return {
        coverage.sources[f.source].origin
        for column in state.plan.main.key
        for f in coverage.active_findings(row, column)
    }
