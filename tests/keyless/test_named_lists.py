"""Given rows are looked for in the whole of a list whose first page the user named."""

import pytest

import searchos
from tests.support.lakes import infobox, page
from tests.support.server import Reply, Server

pytestmark = pytest.mark.reader

PAGES = [["Alder", "Birch"], ["Cedar", "Dale"], ["Elm", "Fir"]]


def ferries():
    routes = {}
    for number, names in enumerate(PAGES, 1):
        rows = "".join(f"<tr><td><a href='/boat/{name}'>{name}</a><td>{10 * len(name)}" for name in names)
        onward = f"<a href='/ferries?page={number + 1}'>Next</a>" if number < len(PAGES) else ""
        routes[f"/ferries?page={number}"] = page("Ferries", f"<table><tr><th>Ferry<th>Seats{rows}</table>{onward}")
        routes |= {f"/boat/{name}": infobox(name, {"Crew": len(name), "Flag": "Malta"}) for name in names}
    return routes


def look_up(server, rows, column="Seats"):
    columns = {"Ferry": "text", column: "integer"}
    return searchos.research("Ferries", columns, rows=rows, sources=[server.url("/ferries?page=1")]).wait(60)


def test_the_list_is_read_as_far_as_the_last_row_that_is_wanted():
    with Server(ferries()) as server:
        assert list(look_up(server, ["Dale", "Alder"]).df["Seats"]) == [40, 50]
        assert [request.query["page"] for request in server.requests("/ferries")] == ["1", "2"]


def test_a_rows_link_is_followed_for_what_the_list_lacks():
    with Server(ferries()) as server:
        session = look_up(server, ["Elm", "Birch"], "Crew")
    assert (list(session.df["Crew"]), session.status) == ([3, 5], "done")


def test_a_row_is_absent_only_if_the_list_was_read_to_its_end():
    with Server(ferries()) as server:
        assert list(look_up(server, ["Alder", "Yew"]).states["Seats"]) == ["found", "not_found"]
    with Server(ferries() | {"/ferries?page=3": Reply("", 403)}) as server:
        session = look_up(server, ["Alder", "Yew", "Elm"])
    assert (list(session.states["Seats"]), session.status) == (["found", "failed", "failed"], "partial")
