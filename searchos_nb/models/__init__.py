"""Language models through litellm, and the small models that run in this process."""

from searchos_nb.models.budget import limits_of
from searchos_nb.models.embedder import Embedder
from searchos_nb.models.endpoint import Message, size
from searchos_nb.models.gateway import Models
from searchos_nb.models.presets import PRESETS, Preset
from searchos_nb.models.reader import Answer, Reader
from searchos_nb.models.roles import profile_for
from searchos_nb.models.weights import Progress

__all__ = [
    "PRESETS",
    "Answer",
    "Embedder",
    "Message",
    "Models",
    "Preset",
    "Progress",
    "Reader",
    "limits_of",
    "profile_for",
    "size",
]
