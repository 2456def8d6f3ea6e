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
_MAX_CONSECUTIVE_FAILURES = 2  # other faults in a row, before a short cooldown
_SHORT_COOLDOWN = 60.0
_BUSY_SECONDS = 3.0  # an engine whose rate limit would keep us longer gives way to another

_RANK_DAMPING = 5  # of reciprocal rank fusion; with the usual 60, authority would outweigh rank on a page of ten
_AUTHORITY_SHARE = 0.2
_ERRORS_SHOWN = 3


def paid_search_refusal(limits: Budget, spent: int) -> str | None:
    """Why the budget allows no further paid search, or None if it does. `limits` has its defaults filled in."""
    if not limits.usd:
        return "A budget of no dollars allows no paid search."
    most = limits.searches or 0
    if spent < most:
        return None
    return f"The budget of {most:,} paid {'search' if most == 1 else 'searches'} is spent."


def count_paid_searches(settings: Settings) -> PayForSearch:
    """Make a counter that enforces the limit on paid searches, for work without a session to do so."""
    limits = settings.limits.fill(settings.budget)
    spent = count()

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


def choose_services(query: Query, services: Sequence[Service], chosen_by_user: bool) -> list[ServiceGroup]:
    """Choose the services for a query: all that the user named, or else those that suit its intent and language."""
    capable = [service for service in services if service.can_answer(query)]
    if chosen_by_user:
        return [ServiceGroup([service], wanted=1, waits=True) for service in capable]
    intent = guess_intent(query.text)
    capable = [service for service in capable if not service.languages or query.language in service.languages]
    capable.sort(key=lambda service: (intent not in service.intents, not service.languages, -service.weight))
    general = [service for service in capable if service.is_general]
    # A query for one site goes to that site's own API too, whatever its intent.
    specialised = [
        service
        for service in capable
        if not service.is_general and (intent in service.intents or (query.sites and service.searched_sites))
    ]
    return [ServiceGroup(general, wanted=2), ServiceGroup(specialised, wanted=1 if intent == "general" else 3)]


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
        passed_over: list[Service] = []

        async def get_one_answer(queue: list[Service], waits: bool) -> None:
            while queue:
                service = queue.pop(0)
                cached = None if fresh else await self._cache.get(_cache_key(service, query), list[Hit])
                if cached is not None:
                    outcomes[service.name] = cached
                    return
                if error := self._cooldown_error(service):
                    outcomes[service.name] = error
                    passed_over.append(service)
                elif not waits and self._delay(service) > _BUSY_SECONDS:
                    passed_over.append(service)
                elif await self._ask_source(service, query, outcomes):
                    return

        workers = []
        for group in groups:
            queue = list(group.services)  # shared by the group's workers
            workers += [get_one_answer(queue, group.waits) for _ in range(group.wanted)]
        await asyncio.gather(*workers, *(self._ask_source(source, query, outcomes) for source in local))
        await self._fall_back_on(passed_over, query, outcomes)
        return self._combine(query, outcomes, services)

    async def _fall_back_on(self, passed_over: list[Service], query: Query, outcomes: Outcomes) -> None:
        """Wait for a busy service if nothing was found, and retry one in its cooldown if no source answered at all."""
        # Of these services, only those in a cooldown have an outcome yet.
        for service in sorted(passed_over, key=lambda service: (service.name in outcomes, self._delay(service))):
            answers = [hits for hits in outcomes.values() if isinstance(hits, list)]
            if any(answers) or (answers and service.name in outcomes):
                return
            await self._ask_source(service, query, outcomes)
            if service.name in self._cooldowns:
                return

    async def _ask_source(self, source: Searchable, query: Query, outcomes: Outcomes) -> bool:
        """Put one source's hits, or its error, into `outcomes`. True if it answered."""
        try:
            if isinstance(source, Service):
                outcomes[source.name] = await self._in_flight.run(
                    _cache_key(source, query), partial(self._search_service, source, query)
                )
            else:
                outcomes[source.name] = await source.search(query)
        except WebError as error:
            outcomes[source.name] = error
            return False
        return True

    async def _search_service(self, service: Service, query: Query) -> list[Hit]:
        """Pay for a query if need be, send it, and cache its hits."""
        if service.is_paid:
            self._pay(service.name)
        try:
            hits = [replace(hit, url=self._keyring.keep(hit.url)) for hit in await service.checked_search(query)]
        except WebError as error:
            self._count_failure(service.name, error)
            raise
        self._failures_in_a_row.pop(service.name, None)
        self._cooldowns.pop(service.name, None)
        await self._cache.put(_cache_key(service, query), hits)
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
            raise _combined_error(list(failures.values()))
        rankings = {
            name: [hit for hit in hits if self._guard.permits(hit.url) and query.admits(hit.url)]
            for name, hits in outcomes.items()
            if isinstance(hits, list)
        }
        weights = {name: services[name].weight if name in services else 1.0 for name in rankings}
        return Results(tuple(fuse_rankings(rankings, weights)[: query.limit]), failures)


def _combined_error(errors: list[WebError]) -> WebError:
    """Make one error for a search in which every source failed."""
    if spent := next((error for error in errors if isinstance(error, SearchesSpent)), None):
        return spent
    fault = Counter(error.fault for error in errors).most_common(1)[0][0]
    message = " ".join(map(str, errors[:_ERRORS_SHOWN]))
    if len(errors) > _ERRORS_SHOWN:
        message += f" {len(errors) - _ERRORS_SHOWN} more engines failed too."
    # "missing" would say that there is nothing to find, when only the service's address is wrong.
    return WebError(message, "bad_reply" if fault == "missing" else fault, errors[0].retry_after)


def _cache_key(service: Service, query: Query) -> tuple[str, ...]:
    return ("search", service.name, service.cache_scope, repr(query))


def fuse_rankings(rankings: Mapping[str, Sequence[Hit]], weights: Mapping[str, float]) -> list[Hit]:
    """Merge several engines' rankings into one, best first. Each votes once for a page, so agreement adds up."""
    votes: dict[str, dict[str, tuple[float, Hit]]] = defaultdict(dict)
    for engine, hits in rankings.items():
        for rank, hit in enumerate(hits):
            votes[canonical_url(hit.url)].setdefault(
                engine, (weights[engine] * _RANK_DAMPING / (_RANK_DAMPING + rank), hit)
            )
    return sorted(map(_merge_hits, votes.values()), key=lambda hit: -hit.score)


def _merge_hits(votes: Mapping[str, tuple[float, Hit]]) -> Hit:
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
