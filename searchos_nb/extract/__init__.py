"""From pages to claims: quotes, entities, recipes, and the views of a page that a judge reads."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.extract.answers import formula_gives
    from searchos_nb.extract.claims import Claim, ExtractedRow, locate, read_claim
    from searchos_nb.extract.judge import Amendment, Correction, DraftPlan, Goal, Judge, TargetRow
    from searchos_nb.extract.recipes import Check, Order, Pick, Recipe, apply_recipe

__all__ = [
    "Amendment",
    "Check",
    "Claim",
    "Correction",
    "DraftPlan",
    "ExtractedRow",
    "Goal",
    "Judge",
    "Order",
    "Pick",
    "Recipe",
    "TargetRow",
    "apply_recipe",
    "formula_gives",
    "locate",
    "read_claim",
]

export_lazily(__name__)
