"""Calls to language models, through litellm. `Models`, in `gateway`, is the way in."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.llm.budget import limits_of
    from searchos_nb.llm.endpoint import Message, size
    from searchos_nb.llm.gateway import Models
    from searchos_nb.llm.providers import PRESETS, ProviderPreset, profile_for

__all__ = [
    "PRESETS",
    "Message",
    "Models",
    "ProviderPreset",
    "limits_of",
    "profile_for",
    "size",
]

export_lazily(__name__)
