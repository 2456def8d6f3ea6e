"""Mends a recipe from the user's corrections. This is code alone, and asks no judge."""

import asyncio

import msgspec

from searchos_nb.engine.context import TaskContext
from searchos_nb.extract.induction import may_hold
from searchos_nb.extract.recipes import TAUGHT_CONFIDENCE, Pick, Recipe, slots_holding
from searchos_nb.pages import Span
from searchos_nb.state import events as e
from searchos_nb.state import rechecks

MIN_CORRECTIONS = 2  # one value may stand elsewhere on its line by chance


async def learn_from_corrections(context: TaskContext) -> None:
    """Check each recipe that a correction has called into question."""
    for (recipe_id, column), cause in list(context.state.recipes_to_check.items()):
        if recipe_id in context.state.recipes and column in context.state.plan.columns:
            await _move_column(context, recipe_id, column, cause)
        context.store.commit(e.RecipeChecked(recipe_id, column))


async def _move_column(context: TaskContext, recipe_id: str, column: str, cause: int) -> None:
    """Move a recipe's column to the one label under which the user's corrections all stand."""
    state, coverage = context.state, context.state.coverage
    slots = []
    recipe = msgspec.convert(state.recipes[recipe_id].recipe, Recipe)
    spec = state.plan.columns[column]
    mistakes = [
        (finding, pin.value)
        for row in map(coverage.rows.__getitem__, sorted(coverage.corrected))
        if (pin := row.cell(column).pin) and pin.value is not None and not pin.given
        for finding in coverage.active_findings(row, column)
        if finding.recipe == recipe_id and finding.value != pin.value
    ]
    if len(mistakes) < MIN_CORRECTIONS or not all(may_hold(recipe, wrong, right, spec) for wrong, right in mistakes):
        return
    for wrong, right in mistakes:
        page = await context.services.pages.stored(coverage.sources[wrong.source])
        place = Span(*wrong.raw_span)
        slots.append(await asyncio.to_thread(slots_holding, recipe, page.document, column, spec, place, right))
    if len(agreed := set.intersection(*slots)) == 1:
        mended = msgspec.structs.replace(
            recipe, picks=recipe.picks | {column: Pick(agreed.pop())}, confidence=TAUGHT_CONFIDENCE
        )
        summary = f"Read {spec.name} again from the place where your corrections stand."
        events = rechecks.withdraw_readings(
            context.state, recipe_id, column, "Your corrections stand under another label."
        )
        context.store.decide(summary, [*events, e.RecipeLearned(mended.id, msgspec.to_builtins(mended))], cause)
