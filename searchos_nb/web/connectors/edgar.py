"""Filings with the US Securities and Exchange Commission, and the figures that they tag."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from searchos_nb.errors import BadInput, Fault
from searchos_nb.text import words
from searchos_nb.web.connectors.api import Api, ApiResult, Hyperlink, range_note
from searchos_nb.web.ratelimit import Pace

if TYPE_CHECKING:
    import httpx

MAX_ROWS = 500

_DATA = "https://data.sec.gov"


class Edgar(Api):
    """Looks up a company's filings and reported figures at the SEC, or one figure for all companies."""

    name = "edgar"
    skill = "sec-edgar"
    hosts = ("sec.gov",)
    wants_contact = True
    attempts = 3
    pace = Pace(10, 1)

    async def run(
        self, company: str = "", form: str = "", concept: str = "", period: str = "", unit: str = "USD"
    ) -> ApiResult:
        if concept and not re.fullmatch(r"([a-z-]+:)?\w+", concept):
            raise BadInput("concept is an XBRL tag, such as Assets or ifrs-full:Revenue.")
        tag = concept.replace(":", "/") if ":" in concept else f"us-gaap/{concept}"
        if company:
            cik = await self._cik(company.strip())
            return await self._figures(cik, tag, form) if concept else await self._filings(cik, form)
        if not (concept and re.fullmatch(r"CY\d{4}(Q[1-4]I?)?", period) and re.fullmatch(r"[\w/-]+", unit)):
            raise BadInput("Give company, or concept with a period such as CY2023, CY2023Q1 or CY2023Q4I.")
        return await self._all_companies(tag, unit.replace("/", "-per-"), period)

    def fault(self, reply: httpx.Response) -> Fault | None:
        if self.requested_pause(reply):
            return "throttled"
        return "bad_request" if reply.is_success and b'"errorMessage"' in reply.content[:1000] else None

    def requested_pause(self, reply: httpx.Response) -> float:
        """Wait out the SEC's ten-minute block, since any request during it prolongs it."""
        is_limit = reply.status_code == 429 or (reply.status_code == 403 and "Rate Threshold" in reply.text)
        return 600.0 if is_limit else 0.0

    def remedy_for(self, fault: Fault) -> str:
        asks = fault == "blocked" and not self.email
        return "The SEC wants a name and an email address: set SEARCHOS_CONTACT." if asks else ""

    async def _cik(self, company: str) -> int:
        """A company's number with the SEC, from that number, its ticker or the start of its name."""
        if number := re.fullmatch(r"(?:CIK)?(\d{1,10})", company):
            return int(number[1])
        listed = (await self.get_json("https://www.sec.gov/files/company_tickers.json")).data.values()
        ticker = company.upper().replace(".", "-")
        name = words(company)
        found = {filer["cik_str"]: filer for filer in listed if filer["ticker"] == ticker}
        found = found or {filer["cik_str"]: filer for filer in listed if words(filer["title"])[: len(name)] == name}
        if len(found) != 1:
            choices = "; ".join(f"{filer['ticker']} ({filer['title']})" for filer in list(found.values())[:8])
            raise BadInput(
                f"{company!r} names {len(found)} listed companies. Give a ticker or a CIK. {choices}".strip()
            )
        return int(next(iter(found)))

    async def _filings(self, cik: int, form: str) -> ApiResult:
        filer, url = await self.get_json(f"{_DATA}/submissions/CIK{cik:010}.json")
        recent = filer["filings"]["recent"]
        filings = [dict(zip(recent, values, strict=True)) for values in zip(*recent.values(), strict=True)]
        rows = [
            {
                "Form": Hyperlink(
                    filing["form"], _archive_url(cik, filing["accessionNumber"]) + filing["primaryDocument"]
                ),
                "Filed": filing["filingDate"],
                "Period end": filing["reportDate"],
                "Accession number": filing["accessionNumber"],
            }
            for filing in filings
            if _is_form(filing, form)
        ]
        fields = {
            "CIK": filer["cik"],
            "Tickers": filer.get("tickers"),
            "Exchanges": filer.get("exchanges"),
            "Industry": filer.get("sicDescription"),
            "Incorporated in": filer.get("stateOfIncorporationDescription"),
            "Former names": [former["name"] for former in filer.get("formerNames", [])],
        }
        note = range_note(len(rows[:MAX_ROWS]), len(rows))
        if filer["filings"].get("files"):
            note += " Older filings are not included."
        return ApiResult(filer["name"], url, fields, rows[:MAX_ROWS], note)

    async def _figures(self, cik: int, tag: str, form: str) -> ApiResult:
        reply, url = await self.get_json(f"{_DATA}/api/xbrl/companyconcept/CIK{cik:010}/{tag}.json")
        label = reply.get("label") or reply["tag"]
        # Later filings repeat a period, and may restate it. Their `fy` is the filing's year, so it is left out.
        latest = {
            (fact["end"], fact.get("start", ""), unit): fact
            for unit, facts in reply["units"].items()
            for fact in sorted(facts, key=lambda fact: fact["filed"])
            if _is_form(fact, form)
        }
        rows = [
            {
                "Period start": start,
                "Period end": end,
                f"{label} ({unit})": fact["val"],
                "Form": Hyperlink(fact["form"], _archive_url(cik, fact["accn"])),
                "Filed": fact["filed"],
            }
            for (end, start, unit), fact in sorted(latest.items(), reverse=True)
        ]
        shown = rows[:MAX_ROWS]
        return ApiResult(reply["entityName"], url, rows=shown, note=range_note(len(shown), len(rows)))

    async def _all_companies(self, tag: str, unit: str, period: str) -> ApiResult:
        reply, url = await self.get_json(f"{_DATA}/api/xbrl/frames/{tag}/{unit}/{period}.json")
        label = reply.get("label") or reply["tag"]
        rows = [
            {
                "Company": Hyperlink(fact["entityName"], _archive_url(fact["cik"], fact["accn"])),
                "CIK": fact["cik"],
                "Period end": fact["end"],
                f"{label} ({reply['uom']})": fact["val"],
            }
            for fact in sorted(reply["data"], key=lambda fact: -Decimal(fact["val"]))[:MAX_ROWS]
        ]
        return ApiResult(
            f"{label}, {period}, largest first", url, rows=rows, note=range_note(len(rows), len(reply["data"]))
        )


def _is_form(filing: dict[str, Any], form: str) -> bool:
    return form.upper() in ("", filing["form"], filing["form"].removesuffix("/A"))


def _archive_url(cik: int, accession: str) -> str:
    return f"https://www.sec.gov/Archives/edgar/data/{cik}/{accession.replace('-', '')}/"
