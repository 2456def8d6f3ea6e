"""What a session is given: the settings, where they come from, and which of them are secret or need trust."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.settings.budget import EFFORTS, Budget, EffortLimits, EffortName
    from searchos_nb.settings.layers import CONTACT_VARIABLE, ENV_FILE, SETTINGS_FILE
    from searchos_nb.settings.schema import AUTOMATIC, LOCAL, SECRETS, BriefDefaults, Profile, Region, Role, Settings

__all__ = [
    "AUTOMATIC",
    "CONTACT_VARIABLE",
    "EFFORTS",
    "ENV_FILE",
    "LOCAL",
    "SECRETS",
    "SETTINGS_FILE",
    "BriefDefaults",
    "Budget",
    "EffortLimits",
    "EffortName",
    "Profile",
    "Region",
    "Role",
    "Settings",
]

export_lazily(__name__)
