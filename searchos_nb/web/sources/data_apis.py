"""Services that access skills call through `Web.request`. They have limits and errors, but no search."""

import re

import httpx

from searchos_nb.errors import Fault
from searchos_nb.web.pace import Pace
from searchos_nb.web.sources.service import Service


class Edgar(Service):
    name = "edgar"
    hosts = ("sec.gov",)
    asks_who_calls = True
    attempts = 3
    pace = Pace(10, 1)

    def fault(self, reply: httpx.Response) -> Fault | None:
        if self.pause(reply):
            return "throttled"
        return "bad_request" if reply.is_success and b'"errorMessage"' in reply.content[:1000] else None

    def pause(self, reply: httpx.Response) -> float:
        """Any request during its ten-minute block prolongs the block."""
        is_limit = reply.status_code == 429 or (reply.status_code == 403 and "Rate Threshold" in reply.text)
        return 600.0 if is_limit else 0.0

    def advice(self, fault: Fault) -> str:
        return "The SEC wants a name and an email address: set SEARCHOS_CONTACT." if fault == "blocked" else ""


class WorldBank(Service):
    name = "worldbank"
    hosts = ("api.worldbank.org",)
    pace = Pace(5, 1)

    def fault(self, reply: httpx.Response) -> Fault | None:
        is_error = re.search(rb'^\W*"message"|<wb:error', reply.content[:300])
        return "bad_request" if reply.is_success and is_error else None


class Wayback(Service):
    name = "wayback"
    hosts = ("archive.org",)
    asks_who_calls = True
    attempts = 2
    pace = Pace(15, 60, at_once=2)
