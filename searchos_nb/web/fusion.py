"""Merges the rankings of several engines into one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from searchos_nb.web.results import Hit
from searchos_nb.web.urls import authority, canonical

_DAMPING = 5  # of reciprocal rank fusion; with the usual 60, authority would outweigh rank on a page of ten
_AUTHORITY_SHARE = 0.2


def fuse(rankings: Mapping[str, Sequence[Hit]], weights: Mapping[str, float]) -> list[Hit]:
    """Best first. Each engine votes once for a page, so agreement adds up."""
    votes: dict[str, dict[str, tuple[float, Hit]]] = defaultdict(dict)
    for engine, hits in rankings.items():
        for rank, hit in enumerate(hits):
            votes[canonical(hit.url)].setdefault(engine, (weights[engine] * _DAMPING / (_DAMPING + rank), hit))
    return sorted(map(_merge, votes.values()), key=lambda hit: -hit.score)


def _merge(votes: Mapping[str, tuple[float, Hit]]) -> Hit:
    hits = [hit for _, hit in sorted(votes.values(), key=lambda vote: -vote[0])]
    trust = 1 - _AUTHORITY_SHARE * (1 - authority(hits[0].url))
    return replace(
        hits[0],
        title=next((hit.title for hit in hits if hit.title), ""),
        snippet=max((hit.snippet for hit in hits), key=len),
        date=next((hit.date for hit in hits if hit.date), None),
        text=max((hit.text for hit in hits), key=len),
        engines=tuple(votes),
        score=trust * sum(points for points, _ in votes.values()),
    )
