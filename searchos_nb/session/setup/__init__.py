"""Choosing, testing and saving settings, for the settings form and the command line."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.session.setup.checks import CHECK_COST, LIVE_COST, CheckResult, check, check_live, shareable
    from searchos_nb.session.setup.choices import (
        PROVIDERS,
        SEARCH_VARIABLES,
        key_variable,
        model_choices,
        save,
        served_models,
        server_address,
        trial,
    )

__all__ = [
    "CHECK_COST",
    "LIVE_COST",
    "PROVIDERS",
    "SEARCH_VARIABLES",
    "CheckResult",
    "check",
    "check_live",
    "key_variable",
    "model_choices",
    "save",
    "served_models",
    "server_address",
    "shareable",
    "trial",
]

export_lazily(__name__)
