"""The skill library: playbooks for the planner, strategies for search agents, and ways into services and sites.

A run uses it through `Skills`, in `registry`.
"""

from typing import TYPE_CHECKING

from searchos_nb.lazy import export_lazily

if TYPE_CHECKING:
    from searchos_nb.skills.discovery import SkillCatalogue, approve, catalogue, discard, switch
    from searchos_nb.skills.learning import forget
    from searchos_nb.skills.registry import Skills
    from searchos_nb.skills.runner import try_out
    from searchos_nb.skills.skill import Skill

__all__ = ["Skill", "SkillCatalogue", "Skills", "approve", "catalogue", "discard", "forget", "switch", "try_out"]

export_lazily(__name__)
