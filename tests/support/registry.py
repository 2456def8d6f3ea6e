"""A register of made-up firms, a page each, for runs that need many rows."""

import pandas as pd

from tests.support.lakes import infobox, part
from tests.support.model import ScriptedModel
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


def prose_reader():
    """A model that quotes each value and gives no rule, so that every row costs a call."""

    def reply(request):
        if request.wants == "Draft":
            return {"columns": [{"name": "Firm"}], "row_query": "{row}"}
        if request.wants != "RowReading":
            return {}
        number = int(request.text.partition("The row: 'Firm")[2].partition("'")[0])
        quotes = [{"column": c, "part": part(request, c), "raw": str(v)} for c, v in facts(number).items()]
        return {"about": "this row", "quotes": quotes}

    return ScriptedModel(reply)
