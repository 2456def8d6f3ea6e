"""Choosing, testing and saving settings, for the settings form and the command line."""

from searchos_nb.session.setup.checks import CHECK_COST, Check, check
from searchos_nb.session.setup.choices import SEARCH_VARIABLES, key_variable, model_choices, save, trial

__all__ = [
    "CHECK_COST",
    "SEARCH_VARIABLES",
    "Check",
    "check",
    "key_variable",
    "model_choices",
    "save",
    "trial",
]
