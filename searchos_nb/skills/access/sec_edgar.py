"""Filings with the US Securities and Exchange Commission, and the figures that they tag."""

import re
from decimal import Decimal
from typing import Any

from searchos_nb.errors import BadInput
from searchos_nb.skills.access.api import Api
from searchos_nb.skills.result import Link, Result, count
from searchos_nb.values import words

MOST = 500

_DATA = "https://data.sec.gov"


async def run(
    api: Api, company: str = "", form: str = "", concept: str = "", period: str = "", unit: str = "USD"
) -> Result:
    if concept and not re.fullmatch(r"([a-z-]+:)?\w+", concept):
        raise BadInput("concept is an XBRL tag, such as Assets or ifrs-full:Revenue.")
    tag = concept.replace(":", "/") if ":" in concept else f"us-gaap/{concept}"
    if company:
        cik = await _cik(api, company.strip())
        return await _figures(api, cik, tag, form) if concept else await _filings(api, cik, form)
    if not (concept and re.fullmatch(r"CY\d{4}(Q[1-4]I?)?", period) and re.fullmatch(r"[\w/-]+", unit)):
        raise BadInput("Give company, or concept with a period such as CY2023, CY2023Q1 or CY2023Q4I.")
    return await _all_companies(api, tag, unit.replace("/", "-per-"), period)


async def _cik(api: Api, company: str) -> int:
    if number := re.fullmatch(r"(?:CIK)?(\d{1,10})", company):
        return int(number[1])
    listed = (await api.json("https://www.sec.gov/files/company_tickers.json")).values()
    ticker, name = company.upper().replace(".", "-"), words(company)
    found = {one["cik_str"]: one for one in listed if one["ticker"] == ticker}
    found = found or {one["cik_str"]: one for one in listed if words(one["title"])[: len(name)] == name}
    if len(found) != 1:
        choices = "; ".join(f"{one['ticker']} ({one['title']})" for one in list(found.values())[:8])
        raise BadInput(f"{company!r} names {len(found)} listed companies. Give a ticker or a CIK. {choices}".strip())
    return int(next(iter(found)))


async def _filings(api: Api, cik: int, form: str) -> Result:
    filer = await api.json(f"{_DATA}/submissions/CIK{cik:010}.json")
    recent = filer["filings"]["recent"]
    filings = [dict(zip(recent, values, strict=True)) for values in zip(*recent.values(), strict=True)]
    rows = [
        {
            "Form": Link(filing["form"], _archive(cik, filing["accessionNumber"]) + filing["primaryDocument"]),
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
    note = count(len(rows[:MOST]), len(rows)) + " Older filings are not included." * bool(filer["filings"].get("files"))
    return Result(filer["name"], api.url, fields, rows[:MOST], note)


async def _figures(api: Api, cik: int, tag: str, form: str) -> Result:
    reply = await api.json(f"{_DATA}/api/xbrl/companyconcept/CIK{cik:010}/{tag}.json")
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
            "Form": Link(fact["form"], _archive(cik, fact["accn"])),
            "Filed": fact["filed"],
        }
        for (end, start, unit), fact in sorted(latest.items(), reverse=True)
    ]
    return Result(reply["entityName"], api.url, rows=rows[:MOST], note=count(len(rows[:MOST]), len(rows)))


async def _all_companies(api: Api, tag: str, unit: str, period: str) -> Result:
    reply = await api.json(f"{_DATA}/api/xbrl/frames/{tag}/{unit}/{period}.json")
    label = reply.get("label") or reply["tag"]
    rows = [
        {
            "Company": Link(fact["entityName"], _archive(fact["cik"], fact["accn"])),
            "CIK": fact["cik"],
            "Period end": fact["end"],
            f"{label} ({reply['uom']})": fact["val"],
        }
        for fact in sorted(reply["data"], key=lambda fact: -Decimal(fact["val"]))[:MOST]
    ]
    return Result(f"{label}, {period}, largest first", api.url, rows=rows, note=count(len(rows), len(reply["data"])))


def _is_form(filing: dict[str, Any], form: str) -> bool:
    return form.upper() in ("", filing["form"], filing["form"].removesuffix("/A"))


def _archive(cik: int, accession: str) -> str:
    return f"https://www.sec.gov/Archives/edgar/data/{cik}/{accession.replace('-', '')}/"
