"""A listing may give one name to several entities. They must not become one row unnoticed."""

from collections.abc import Sequence

from msgspec import structs

from searchos_nb.agents.run import Run
from searchos_nb.extract import Goal, Sighting
from searchos_nb.state import events as e
from searchos_nb.values import identity


def tell_apart(run: Run, goal: Goal, sightings: Sequence[Sighting]) -> None:
    """Add to the key a column that parts the namesakes, while that is still possible. Otherwise say so."""
    if not (clash := _clash(sightings, goal.table.key)):
        return
    state, plan = run.state, run.state.plan
    parting = (
        column
        for column in goal.table.columns
        if plan.columns.get(column) == goal.columns[column]
        and plan.columns[column].type != "number"  # a measure that differs may be a mere disagreement
        and all(column in sighting.claims for sighting in sightings)
        and not _clash(sightings, (*goal.table.key, column))
    )
    if not (state.request.key or state.coverage.rows) and (column := next(parting, None)):
        main = structs.replace(plan.main, key=(*plan.main.key, column))
        widened = structs.replace(plan, tables=(main, *plan.tables[1:]), context=(*plan.context, column))
        run.store.commit(e.Planned(widened))
    else:
        advice = "Add a column to key= that tells them apart."
        run.note(f"Lines of a listing differ but share a name, such as {clash!r}, and so a row. {advice}", serious=True)


def _clash(sightings: Sequence[Sighting], key: tuple[str, ...]) -> str | None:
    """A name that two sightings share while they differ in a value."""
    first: dict[tuple[str, ...], Sighting] = {}
    for sighting in (sighting for sighting in sightings if all(column in sighting.claims for column in key)):
        claims = sighting.claims
        other = first.setdefault(tuple(identity(claims[column].value) for column in key), sighting).claims
        if any(identity(claims[c].value) != identity(other[c].value) for c in claims.keys() & other.keys()):
            return str(claims[key[0]].value)
    return None
