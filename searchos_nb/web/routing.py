"""Which services a query goes to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from searchos_nb.web.sources import Query, Service

INTENTS = ("general", "tech", "academic", "finance", "news", "social", "knowledge", "privacy", "advanced")

_SIGNS = {
    "advanced": r"\b(filetype|intitle|inurl):\S",
    "academic": r"\b(papers?|preprints?|doi|journals?|peer.reviewed|meta.analys.s|clinical trials?)\b|论文|文献|期刊",
    "tech": r"\b(api|sdk|open.source|source code|programming|compiler|traceback|repositor\w+)\b|编程|开源|源码|报错",
    "finance": r"\b(revenue|earnings|market cap|share price|dividends?|ipo|annual report)\b|营收|财报|股价|市值",
    "news": r"\b(news|breaking|today|yesterday|this week)\b|新闻|今天|昨天|最新消息",
    "social": r"\b(opinions?|discussions?|forums?|experiences)\b|讨论|口碑|网友",
    "knowledge": r"^(who|what) (is|was|are|were)\b|\b(history|definition|biography) of\b|是什么|是谁|简介",
}


@dataclass(frozen=True, slots=True)
class Lane:
    """Services that can stand in for one another, best first, and how many answers are wanted from them."""

    services: Sequence[Service]
    wanted: int
    waits: bool = False  # for a service's rate limit, instead of passing it over


def guess_intent(text: str) -> str:
    return next((intent for intent, signs in _SIGNS.items() if re.search(signs, text, re.I)), "general")


def route(query: Query, services: Sequence[Service], chosen_by_user: bool) -> list[Lane]:
    able = [service for service in services if service.can_answer(query)]
    if chosen_by_user:
        private = [service for service in able if query.intent == "privacy" and "privacy" in service.intents]
        return [Lane([service], 1, waits=True) for service in private or able]
    intent = query.intent or guess_intent(query.text)
    able = [service for service in able if not service.languages or query.language in service.languages]
    able.sort(key=lambda service: (intent not in service.intents, not service.languages, -service.weight))
    if intent == "privacy":
        return [Lane([service for service in able if intent in service.intents], 2)]
    general = [service for service in able if service.is_general]
    # A query for one site goes to that site's own API too, whatever its intent.
    special = [
        service
        for service in able
        if not service.is_general and (intent in service.intents or (query.sites and service.covers))
    ]
    return [Lane(general, 2), Lane(special, 1 if intent == "general" else 3)]
