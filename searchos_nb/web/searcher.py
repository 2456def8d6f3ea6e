"""One search: asks the routed engines together, rests those that keep failing, and fuses what comes back."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from searchos_nb.errors import Fault, WebError
from searchos_nb.web.cache import Cache
from searchos_nb.web.fusion import fuse
from searchos_nb.web.guard import Guard
from searchos_nb.web.http import Http
from searchos_nb.web.library import Files, Urls
from searchos_nb.web.once import Once
from searchos_nb.web.results import Hit, Results
from searchos_nb.web.routing import Lane
from searchos_nb.web.sources import Query, Service

Source = Service | Files | Urls
Outcomes = dict[str, list[Hit] | WebError]

_REST_SECONDS: dict[Fault, float] = {"bad_key": 3600, "out_of_quota": 3600, "blocked": 3600, "throttled": 180}
_STRIKES = 2  # other faults in a row, before a short rest
_SHORT_REST = 60.0
_BUSY_SECONDS = 3.0  # an engine whose rate limit would keep us longer gives way to another


class Searcher:
    def __init__(self, guard: Guard, http: Http, cache: Cache, warn: Callable[[str], None]) -> None:
        self._guard = guard
        self._http = http
        self._cache = cache
        self._warn = warn
        self._once: Once[list[Hit]] = Once()
        self._strikes: Counter[str] = Counter()
        self._rests: dict[str, tuple[float, WebError]] = {}

    async def search(self, query: Query, lanes: Sequence[Lane], local: Sequence[Files | Urls], fresh: bool) -> Results:
        services = {service.name: service for lane in lanes for service in lane.services}
        if not (services or local):
            raise WebError(f"None of the sources can search for {query.written!r}. Add a general one.", "bad_request")
        outcomes: Outcomes = {}
        ask = partial(self._ask, query=query, outcomes=outcomes)
        put_off: list[Service] = []

        async def work(line: list[Service], waits: bool) -> None:
            while line:
                service = line.pop(0)
                if not fresh and (kept := await self._cache.get(_key(service, query), list[Hit])) is not None:
                    outcomes[service.name] = kept
                    return
                if rest := self._rest(service):
                    outcomes[service.name] = rest
                if rest or (not waits and self._delay(service) > _BUSY_SECONDS):
                    put_off.append(service)
                elif await ask(service):
                    return

        lines = [(list(lane.services), lane) for lane in lanes]
        workers = [work(line, lane.waits) for line, lane in lines for _ in range(lane.wanted)]
        await asyncio.gather(*workers, *map(ask, local))
        # With nothing found, an engine that is busy is waited for; with no answer at all, a resting one is retried.
        for service in sorted(put_off, key=lambda other: (other.name in outcomes, self._delay(other))):
            answers = [hits for hits in outcomes.values() if isinstance(hits, list)]
            if any(answers) or (answers and service.name in outcomes):
                break
            await ask(service)
            if service.name in self._rests:
                break
        return self._combine(query, outcomes, services)

    async def _ask(self, source: Source, query: Query, outcomes: Outcomes) -> bool:
        try:
            if isinstance(source, Service):
                outcomes[source.name] = await self._once.run(_key(source, query), partial(self._call, source, query))
            else:
                outcomes[source.name] = await source.search(query)
        except WebError as error:
            outcomes[source.name] = error
            return False
        return True

    async def _call(self, service: Service, query: Query) -> list[Hit]:
        try:
            hits = await service.find(query)
        except WebError as error:
            self._count_failure(service.name, error)
            raise
        self._strikes.pop(service.name, None)
        self._rests.pop(service.name, None)
        await self._cache.put(_key(service, query), hits)
        return hits

    def _count_failure(self, name: str, error: WebError) -> None:
        if error.fault in ("bad_request", "refused"):  # the query's fault or ours, not the engine's
            return
        self._strikes[name] += 1
        if error.fault in _REST_SECONDS or self._strikes[name] >= _STRIKES:
            seconds = error.retry_after or _REST_SECONDS.get(error.fault, _SHORT_REST)
            if name not in self._rests:
                self._warn(f"{name} was rested after it failed: {error}")
            self._rests[name] = (time.monotonic() + seconds, error)

    def _rest(self, service: Service) -> WebError | None:
        until, error = self._rests.get(service.name, (0.0, None))
        left = until - time.monotonic()
        return WebError(f"{service.name} is resting: {error}", error.fault, left) if error and left > 0 else None

    def _delay(self, service: Service) -> float:
        return self._http.service_gate(service).delay

    def _combine(self, query: Query, outcomes: Outcomes, services: dict[str, Service]) -> Results:
        outcomes = dict(sorted(outcomes.items()))  # so that ties do not depend on who answered first
        failures = {name: error for name, error in outcomes.items() if isinstance(error, WebError)}
        if len(failures) == len(outcomes):
            errors = list(failures.values())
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
