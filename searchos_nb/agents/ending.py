"""How a run ended, in a word and a sentence."""

from collections import Counter

from searchos_nb.state import State, estimate_rows
from searchos_nb.state import events as e


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def ending(state: State, halted: str = "", *, by_budget: bool = False) -> e.StatusChanged:
    plan, coverage = state.plan, state.coverage
    rows = coverage.shown()
    columns = [column for column in plan.columns if column not in plan.main.key]
    cells: Counter[str] = Counter(
        state.cell_state(row, column) for row in rows for column in columns if column in plan.shown
    )
    troubles = [stage.note for stage in state.stages.values() if stage.outcome != "done"]
    looks = (look for row in coverage.rows.values() for cell in row.cells.values() for look in cell.looks[-1:])
    cause = halted or (next((look.reason for look in looks if look.outcome == "failed"), "") if cells["failed"] else "")

    found_nothing = not any(cells[how] for how in ("found", "inferred", "conflict", "not_found"))
    if not by_budget and not coverage.findings and found_nothing and (troubles or cause):
        return e.StatusChanged("failed", cause or troubles[0])

    said = [_count(len(rows), "row")]
    if (estimate := estimate_rows(coverage)) and estimate > len(rows):
        said[0] += f" of probably {estimate:,} or more"
    if total := cells.total():
        filled = total - cells["empty"] - cells["searching"] - cells["not_found"] - cells["failed"]
        said.append(f"{filled:,} of {_count(total, 'cell')} filled")
    words = {"conflict": "in conflict", "not_found": "not found", "failed": "could not be looked up"}
    said += [f"{cells[how]:,} {text}" for how, text in words.items() if cells[how]]

    caveats = [cause, *troubles, *(note for note, serious in state.notes.items() if serious)]
    if state.held:
        caveats.append(f"This trial left {_count(len(state.held), 'row')} alone. See `projection`; resume() goes on.")
    if untested := sum(row.origin == "found" and None in coverage.verdicts(row) for row in rows):
        caveats.append(f"For {_count(untested, 'row')}, no value was found to test a condition on.")
    if plan.limit and plan.order in plan.columns and len(coverage.contenders()) > len(rows):
        unranked = sum(coverage.value(row, plan.order) is None for row in coverage.contenders())
        caveats.append(f"{_count(unranked, 'row')} could not be ranked, for want of {plan.name(plan.order)}.")
    caveats = [caveat for caveat in dict.fromkeys(caveats) if caveat]
    return e.StatusChanged("partial" if caveats else "done", " ".join([", ".join(said) + ".", *caveats]))
