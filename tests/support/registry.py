"""A register of made-up firms, a page each, for runs that need many rows."""

import pandas as pd

from tests.support import prompts
from tests.support.lakes import infobox
from tests.support.model import scripted
from tests.support.server import Server

COLUMNS = {"Employees": "integer", "Founded": "integer"}


def facts(number):
    return {"Employees": 100 + 7 * number, "Founded": 1900 + number % 100}


def firms(count):
    return pd.DataFrame({"Firm": [f"Firm {number}" for number in range(count)]})


def truth(count):
    return firms(count).join(pd.DataFrame(map(facts, range(count)), dtype="Int64"))


def site(count, **options):
    server = Server({f"/firms/{n}": infobox(f"Firm {n}", facts(n)) for n in range(count)}, **options)

    def search(request):
        number = request.query["q"].split()[1]
        return {"results": [{"url": server.url(f"/firms/{number}"), "title": f"Firm {number}"}]}

    server.routes["/search"] = search
    return server


def reader(**replies):
    """A model that quotes each value. With `recipes=False`, every row is read by it."""
    draft = {"columns": [{"name": "Firm"}], "row_queries": ["{row}"]}
    reading = prompts.by_labels({name: name for name in COLUMNS})
    return scripted(Draft=draft, Reading=reading, Verdicts=prompts.all_right, Prose={}, **replies)
