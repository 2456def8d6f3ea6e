"""Calls to language models, through litellm. `Models`, in `gateway`, is the way in."""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.llm.gateway import Models
    from searchos_nb.llm.prompts import Message, utf8_size
    from searchos_nb.llm.providers import PRESETS, ProviderPreset, profile_for

__all__ = [
    "PRESETS",
    "Message",
    "Models",
    "ProviderPreset",
    "profile_for",
    "utf8_size",
]

export_lazily(__name__)
