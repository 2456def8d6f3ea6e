"""Which skills bear on a text. Words decide, and a model only when they leave too many."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from pydantic import BaseModel

from searchos_nb.errors import ModelError
from searchos_nb.extract.model import messages
from searchos_nb.models import Models
from searchos_nb.skills.skill import Skill
from searchos_nb.values import fold, language_of, terms

SHARED_WORDS = 2  # with its description, for a skill that has no keywords
SHOWN_TO_MODEL = 3  # times as many as it may keep
A_TASK, ROOM = 3, 2000  # skills, and their characters


class Shortlist(BaseModel):
    skills: list[str]


def rank(skills: Sequence[Skill], text: str) -> list[Skill]:
    """The skills that bear on the text, best first."""
    folded, asked = fold(text), terms(text)
    spaced = f" {' '.join(asked)} "
    shared = [skill.vocabulary.intersection(asked) for skill in skills]
    spread = Counter(word for common in shared for word in common)
    scored = []
    for skill, common in zip(skills, shared, strict=True):
        hits = sum(_is_in(keyword, folded, spaced) for keyword in skill.keywords)
        hits += 2 * any(host in folded for host in skill.hosts)
        if hits or (not skill.keywords and len(common) >= SHARED_WORDS):
            rarity = sum(math.log(1 + len(skills) / spread[word]) for word in common) / math.log(1 + len(skills))
            scored.append((hits + rarity / 2, skill))
    return [skill for _, skill in sorted(scored, key=lambda pair: -pair[0])]


async def narrow(candidates: Sequence[Skill], question: str, most: int, models: Models | None) -> list[Skill]:
    """The best `most` of ranked candidates. If the model fails, their order stands."""
    chosen: list[Skill] = []
    if models:
        shown = {skill.name: skill for skill in candidates[: SHOWN_TO_MODEL * most]}
        listed = "\n".join(f"{name}: {skill.description[:100]}" for name, skill in shown.items())
        prompt = messages(__package__, ("route",), listed, f"Question: {question}", f"Keep at most {most}.")
        with suppress(ModelError):
            reply = await models.ask("router", prompt, Shortlist, max_tokens=1000)
            chosen = [shown[name] for name in dict.fromkeys(reply.skills) if name in shown]
    return (chosen or list(candidates))[:most]


def advice(ranked: Sequence[Skill]) -> str:
    """The best few as an agent is told them."""
    texts = [
        f"Skill {skill.signature}: {skill.text or skill.description}" if skill.signature else skill.text
        for skill in ranked[:A_TASK]
    ]
    while len(texts) > 1 and len("\n\n".join(texts)) > ROOM:
        texts.pop()
    return "\n\n".join(texts)[:ROOM]


def _is_in(keyword: str, folded: str, spaced: str) -> bool:
    phrase = _phrase(keyword)
    return phrase in spaced if phrase else fold(keyword) in folded


@lru_cache(maxsize=20_000)
def _phrase(keyword: str) -> str:
    """Empty for a script without spaces, where the keyword is sought as it stands."""
    return "" if language_of(keyword) in ("zh", "ja", "ko", "th") else f" {' '.join(terms(keyword)) or '-'} "
