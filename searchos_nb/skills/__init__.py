"""The skill library: playbooks for the planner, strategies for search agents, and ways into services and sites."""

from searchos_nb.skills.folders import Catalogue, approve, catalogue, discard, switch
from searchos_nb.skills.sites import forget
from searchos_nb.skills.skill import Skill
from searchos_nb.skills.toolbox import Skills
from searchos_nb.skills.trial import try_out

__all__ = ["Catalogue", "Skill", "Skills", "approve", "catalogue", "discard", "forget", "switch", "try_out"]
