"""How many rows an open list has in all, judged by how much independent sources overlap."""

from collections import Counter, defaultdict
from itertools import combinations

from searchos_nb.state.coverage import Coverage

MIRRORED = 0.9  # of their quotes in common


def estimate_rows(coverage: Coverage) -> int | None:
    """Chao's bias-corrected lower bound from capture and recapture. None means unknown: one source shows no overlap."""
    plan, rows = coverage.plan, coverage.shown()
    if plan.rows_given or len(rows) == plan.limit:
        return len(rows)
    seen: dict[str, set[int]] = defaultdict(set)
    quotes: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        for finding in (f for column in plan.main.key for f in coverage.active(row, column)):
            origin = coverage.sources[finding.source].origin
            seen[origin].add(row.id)
            if finding.quote != finding.raw:  # a bare name reads the same on every site
                quotes[origin].add(finding.quote)
    listings = sorted((origin for origin in seen if len(seen[origin]) > 1), key=lambda origin: -len(seen[origin]))
    mirrors = {b for a, b in combinations(listings, 2) if len(quotes[a] & quotes[b]) >= MIRRORED * len(seen[b])}
    lists = [seen[origin] for origin in listings if origin not in mirrors]
    if len(lists) < 2:
        return None
    sightings = Counter(Counter(row for listed in lists for row in listed).values())
    once, twice = sightings[1], sightings[2]
    missing = (len(lists) - 1) / len(lists) * once * (once - 1) / (2 * (twice + 1))
    return min(len(rows) + round(missing), plan.limit or 10**9)
