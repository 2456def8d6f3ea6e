"""From pages to claims: anchoring, recipes and the two judges."""

from searchos_nb.extract.anchor import Claim, claim, locate
from searchos_nb.extract.judge import Amendment, Correction, Extract, Goal, Judge, Listing, Subject
from searchos_nb.extract.recipes import Check, Order, Pick, Recipe, Sighting, apply, repick

__all__ = [
    "Amendment",
    "Check",
    "Claim",
    "Correction",
    "Extract",
    "Goal",
    "Judge",
    "Listing",
    "Order",
    "Pick",
    "Recipe",
    "Sighting",
    "Subject",
    "apply",
    "claim",
    "locate",
    "repick",
]
