"""Runs one search: chooses the services, asks them together, and merges their rankings.

A service that keeps failing is left alone for a while, and queries to paid services are counted against the budget.
"""

import asyncio
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from searchos_nb.errors import Fault, SearchesSpent, WebError
from searchos_nb.settings import Budget, Settings
from searchos_nb.web.cache import SingleFlight, WebCache
from searchos_nb.web.connectors import Query, Service
from searchos_nb.web.guard import AddressGuard
from searchos_nb.web.http import HttpClient
from searchos_nb.web.keyring import Keyring
from searchos_nb.web.local_search import FileSearch, UrlSearch
from searchos_nb.web.results import Hit, Results
from searchos_nb.web.urls import canonical_url, site_authority

PayForSearch = Callable[[str], None]  # counts one query to the service of that name, or raises SearchesSpent

_INTENT_PATTERNS = {
    "advanced": r"\b(filetype|intitle|inurl):\S",
    "academic": r"\b(papers?|preprints?|doi|journals?|peer.reviewed|meta.analys.s|clinical trials?)\b|论文|文献|期刊",
    "tech": r"\b(api|sdk|open.source|source code|programming|compiler|traceback|repositor\w+)\b|编程|开源|源码|报错",
    "finance": r"\b(revenue|earnings|market cap|share price|dividends?|ipo|annual report)\b|营收|财报|股价|市值",
    "news": r"\b(news|breaking|today|yesterday|this week)\b|新闻|今天|昨天|最新消息",
    "social": r"\b(opinions?|discussions?|forums?|experiences)\b|讨论|口碑|网友",
    "knowledge": r"^(who|what) (is|was|are|were)\b|\b(history|definition|biography) of\b|是什么|是谁|简介",
}

Searchable = Service | FileSearch | UrlSearch
Outcomes = dict[str, list[Hit] | WebError]

_COOLDOWN_SECONDS: dict[Fault, float] = {"bad_key": 3600, "out_of_quota": 3600, "blocked": 3600, "throttled": 180}
_MAX_CONSECUTIVE_FAILURES = 2  # other faults in a row, before a short rest
_SHORT_COOLDOWN = 60.0
_BUSY_SECONDS = 3.0  # an engine whose rate limit would keep us longer gives way to another

_DAMPING = 5  # of reciprocal rank fusion; with the usual 60, authority would outweigh rank on a page of ten
_AUTHORITY_SHARE = 0.2


def paid_search_refusal(limits: Budget, spent: int) -> str | None:
    """Why one more query may not be paid for, if it may not. `limits` has its defaults filled in."""
    if not limits.usd:
        return "A budget of no dollars allows no paid search."
    most = limits.searches or 0
    return f"The budget of {most:,} paid {'search' if most == 1 else 'searches'} is spent." if spent >= most else None


def count_paid_searches(settings: Settings) -> PayForSearch:
    """Make a counter that enforces the limit on paid searches, for work without a session to do so."""
    limits, spent = settings.limits.fill(settings.budget), count()

    def pay(_service: str) -> None:
        if why := paid_search_refusal(limits, next(spent)):
            raise SearchesSpent(why)

    return pay


@dataclass(frozen=True, slots=True)
class ServiceGroup:
    """Services that can stand in for one another, best first, and how many answers are wanted from them."""

    services: Sequence[Service]
    wanted: int
    waits: bool = False  # for a service's rate limit, instead of passing it over


def guess_intent(text: str) -> str:
    """Tell from a query's words what kind of source it wants, such as "academic" or "news"."""
    return next((intent for intent, signs in _INTENT_PATTERNS.items() if re.search(signs, text, re.I)), "general")


def route(query: Query, services: Sequence[Service], chosen_by_user: bool) -> list[ServiceGroup]:
    """Choose the services for a query: all that the user named, or else those that suit its intent and language."""
    able = [service for service in services if service.can_answer(query)]
    if chosen_by_user:
        return [ServiceGroup([service], 1, waits=True) for service in able]
    intent = guess_intent(query.text)
    able = [service for service in able if not service.languages or query.language in service.languages]
    able.sort(key=lambda service: (intent not in service.intents, not service.languages, -service.weight))
    general = [service for service in able if service.is_general]
    # A query for one site goes to that site's own API too, whatever its intent.
    special = [
        service
        for service in able
        if not service.is_general and (intent in service.intents or (query.sites and service.covers))
    ]
    return [ServiceGroup(general, 2), ServiceGroup(special, 1 if intent == "general" else 3)]


class Searcher:
    """Asks services for a query, through the cache, and keeps track of those that are failing."""

    def __init__(
        self,
        guard: AddressGuard,
        keyring: Keyring,
        http: HttpClient,
        cache: WebCache,
        warn: Callable[[str], None],
        pay: PayForSearch,
    ) -> None:
        self._guard = guard
        self._keyring = keyring
        self._http = http
        self._cache = cache
        self._warn = warn
        self._pay = pay
        self._in_flight: SingleFlight[list[Hit]] = SingleFlight()
        self._failures_in_a_row: Counter[str] = Counter()
        self._cooldowns: dict[str, tuple[float, WebError]] = {}

    async def search(
        self, query: Query, groups: Sequence[ServiceGroup], local: Sequence[FileSearch | UrlSearch], fresh: bool
    ) -> Results:
        """Ask each group's services in turn until enough have answered, and merge the answers with the `local` ones."""
        services = {service.name: service for group in groups for service in group.services}
        if not (services or local):
            raise WebError(f"None of the sources can search for {query.written!r}. Add a general one.", "bad_request")
        outcomes: Outcomes = {}
        ask = partial(self._ask, query=query, outcomes=outcomes)
        put_off: list[Service] = []

        async def work(queue: list[Service], waits: bool) -> None:
            while queue:
                service = queue.pop(0)
                if not fresh and (kept := await self._cache.get(_key(service, query), list[Hit])) is not None:
                    outcomes[service.name] = kept
                    return
                if cooling := self._cooldown_error(service):
                    outcomes[service.name] = cooling
                if cooling or (not waits and self._delay(service) > _BUSY_SECONDS):
                    put_off.append(service)
                elif await ask(service):
                    return

        queues = [(list(group.services), group) for group in groups]
        workers = [work(queue, group.waits) for queue, group in queues for _ in range(group.wanted)]
        await asyncio.gather(*workers, *map(ask, local))
        # With nothing found, an engine that is busy is waited for; with no answer at all, a resting one is retried.
        for service in sorted(put_off, key=lambda other: (other.name in outcomes, self._delay(other))):
            answers = [hits for hits in outcomes.values() if isinstance(hits, list)]
            if any(answers) or (answers and service.name in outcomes):
                break
            await ask(service)
            if service.name in self._cooldowns:
                break
        return self._combine(query, outcomes, services)

    async def _ask(self, source: Searchable, query: Query, outcomes: Outcomes) -> bool:
        """Put one source's hits, or its error, into `outcomes`. True if it answered."""
        try:
            if isinstance(source, Service):
                outcomes[source.name] = await self._in_flight.run(
                    _key(source, query), partial(self._call, source, query)
                )
            else:
                outcomes[source.name] = await source.search(query)
        except WebError as error:
            outcomes[source.name] = error
            return False
        return True

    async def _call(self, service: Service, query: Query) -> list[Hit]:
        if service.is_paid:
            self._pay(service.name)
        try:
            hits = [replace(hit, url=self._keyring.keep(hit.url)) for hit in await service.find(query)]
        except WebError as error:
            self._count_failure(service.name, error)
            raise
        self._failures_in_a_row.pop(service.name, None)
        self._cooldowns.pop(service.name, None)
        await self._cache.put(_key(service, query), hits)
        return hits

    def _count_failure(self, name: str, error: WebError) -> None:
        """Note a service's failure, and start its cooldown if the fault is a lasting one or has recurred."""
        if error.fault in ("bad_request", "refused"):  # the query's fault or ours, not the engine's
            return
        self._failures_in_a_row[name] += 1
        if error.fault in _COOLDOWN_SECONDS or self._failures_in_a_row[name] >= _MAX_CONSECUTIVE_FAILURES:
            seconds = error.retry_after or _COOLDOWN_SECONDS.get(error.fault, _SHORT_COOLDOWN)
            if name not in self._cooldowns:
                self._warn(f"{name} was rested after it failed: {error}")
            self._cooldowns[name] = (time.monotonic() + seconds, error)

    def _cooldown_error(self, service: Service) -> WebError | None:
        """The error to report for a service that is not being asked for now. None if it may be asked."""
        until, error = self._cooldowns.get(service.name, (0.0, None))
        left = until - time.monotonic()
        return WebError(f"{service.name} is resting: {error}", error.fault, left) if error and left > 0 else None

    def _delay(self, service: Service) -> float:
        return self._http.service_limiter(service).delay

    def _combine(self, query: Query, outcomes: Outcomes, services: dict[str, Service]) -> Results:
        """Merge the permitted hits into one ranking. Raises WebError if every source failed."""
        outcomes = dict(sorted(outcomes.items()))  # so that ties do not depend on who answered first
        failures = {name: error for name, error in outcomes.items() if isinstance(error, WebError)}
        if len(failures) == len(outcomes):
            errors = list(failures.values())
            if spent := next((error for error in errors if isinstance(error, SearchesSpent)), None):
                raise spent
            fault = Counter(error.fault for error in errors).most_common(1)[0][0]
            others = f" {len(errors) - 3} more engines failed too." if len(errors) > 3 else ""
            message = " ".join(map(str, errors[:3])) + others
            raise WebError(message, "bad_reply" if fault == "missing" else fault, errors[0].retry_after)
        rankings = {
            name: [hit for hit in hits if self._guard.permits(hit.url) and query.admits(hit.url)]
            for name, hits in outcomes.items()
            if isinstance(hits, list)
        }
        weights = {name: services[name].weight if name in services else 1.0 for name in rankings}
        return Results(tuple(fuse(rankings, weights)[: query.limit]), failures)


def _key(service: Service, query: Query) -> tuple[str, ...]:
    return ("search", service.name, service.scope, repr(query))


def fuse(rankings: Mapping[str, Sequence[Hit]], weights: Mapping[str, float]) -> list[Hit]:
    """Merge several engines' rankings into one, best first. Each votes once for a page, so agreement adds up."""
    votes: dict[str, dict[str, tuple[float, Hit]]] = defaultdict(dict)
    for engine, hits in rankings.items():
        for rank, hit in enumerate(hits):
            votes[canonical_url(hit.url)].setdefault(engine, (weights[engine] * _DAMPING / (_DAMPING + rank), hit))
    return sorted(map(_merge, votes.values()), key=lambda hit: -hit.score)


def _merge(votes: Mapping[str, tuple[float, Hit]]) -> Hit:
    """Make one hit from the engines' versions of a page, with the fullest text that any of them gave."""
    hits = [hit for _, hit in sorted(votes.values(), key=lambda vote: -vote[0])]
    trust = 1 - _AUTHORITY_SHARE * (1 - site_authority(hits[0].url))
    return replace(
        hits[0],
        title=next((hit.title for hit in hits if hit.title), ""),
        snippet=max((hit.snippet for hit in hits), key=len),
        date=next((hit.date for hit in hits if hit.date), None),
        text=max((hit.text for hit in hits), key=len),
        engines=tuple(votes),
        score=trust * sum(points for points, _ in votes.values()),
    )
