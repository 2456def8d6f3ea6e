"""A small site about lakes, and a scripted model that knows how to read it."""

import re

from tests.support.model import ScriptedModel
from tests.support.server import Server

LAKES = {  # area in km², maximum depth in m, country
    "Lake Garda": (370, 346, "Italy"),
    "Lake Como": (146, 425, "Italy"),
    "Lake Thun": (48.3, 217, "Switzerland"),
    "Lake Brienz": (29.8, 260, "Switzerland"),
    "Lake Orta": (18.2, 143, "Italy"),
}


def path(name):
    return "/wiki/" + name.replace(" ", "_")


def page(title, body):
    return f"<html lang='en'><title>{title}</title><body><h1>{title}</h1>{body}</body></html>"


def infobox(title, fields, more=""):
    rows = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in fields.items())
    return page(title, f"<table class='infobox'>{rows}</table>{more}")


def listing(lakes, title="List of Alpine lakes", more=""):
    rows = "".join(f"<tr><td><a href='{path(n)}'>{n}</a></td><td>{facts[0]}</td></tr>" for n, facts in lakes.items())
    return page(title, f"<table><tr><th>Name</th><th>Surface (km²)</th></tr>{rows}</table>{more}")


def site(lakes=LAKES, **options):
    routes = {
        path(n): infobox(n, {"Max. depth": f"{depth} m", "Country": land}) for n, (_, depth, land) in lakes.items()
    }
    return Server({"/lists/lakes": listing(lakes), **routes}, **options)


def through(server):
    """Options for `research` that make the server its whole web."""
    return {"sources": ["searxng"], "endpoints": {"searxng": server.url()}}


def part(request, words):
    """The id of the first part shown to the model that holds `words`."""
    found = re.search(rf"^\[([TFPL]\d+)\] [^\n]*{re.escape(words)}", request.text, re.M)
    return found and found[1]


DRAFT = {
    "scope": "Alpine lakes",
    "columns": [{"name": "Lake"}, {"name": "Area (km²)", "type": "number"}, {"name": "Depth (m)", "type": "number"}],
    "key": ["Lake"],
    "queries": ["list of Alpine lakes"],
    "row_query": "{row}",
}


def read_list(request):
    take = [{"column": "Lake", "slot": "0"}, {"column": "Area (km²)", "slot": "1"}]
    table = part(request, "Surface")
    return {"rules": [{"source": table, "take": take}], "complete": True} if table else {}


def is_own(request):
    name = re.search(r"The row: '([^']*)'", request.text)[1]
    return f"Title: {name}\n" in request.text


def read_row(request):
    if not is_own(request):
        return {"about": "many rows"}
    wanted = {"Depth (m)": "Max. depth", "Country": "Country:"}
    take = [{"column": c, "slot": part(request, label)} for c, label in wanted.items() if f'- "{c}"' in request.text]
    take = [one for one in take if one["slot"]]
    return {"about": "this row", "rules": [{"source": "page", "take": take}]} if take else {"about": "many rows"}


def reader(**replies):
    """A model that plans and reads the site well. A keyword replaces its reply to one kind of call."""
    script = {"Draft": DRAFT, "ListReading": read_list, "RowReading": read_row, "Lesson": {"lesson": "Try elsewhere."}}
    script |= replies

    def reply(request):
        answer = script.get(request.wants, {})
        return answer(request) if callable(answer) else answer

    return ScriptedModel(reply)


def calls(model, kind):
    return [request for request in model.requests if request.wants == kind]
