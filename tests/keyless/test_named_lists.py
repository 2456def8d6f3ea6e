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


@pytest.mark.parametrize(("rows", "seats", "pages"), [(["Dale", "Alder"], [40, 50], 3), (["Birch"], [50], 1)])
def test_the_later_pages_are_read_once_if_a_row_needs_them(rows, seats, pages):
    with Server(ferries()) as server:
        session = look_up(server, rows)
        assert (list(session.df["Seats"]), len(server.requests("/ferries"))) == (seats, pages)
    assert session.verify().empty


def test_a_namesake_on_a_later_page_is_a_conflict_and_neither_link_is_followed():
    routes = ferries()
    routes["/ferries?page=3"] = routes["/ferries?page=3"].replace(">Elm<", ">Dale<")
    with Server(routes) as server:
        assert list(look_up(server, ["Dale"]).states["Seats"]) == ["conflict"]
        assert look_up(server, ["Dale"], "Crew").df["Crew"].count() == 0


def test_a_next_page_with_another_title_is_another_list():
    routes = ferries()
    routes["/ferries?page=2"] = routes["/ferries?page=2"].replace("Ferries", "Buses")
    with Server(routes) as server:
        assert look_up(server, ["Dale"]).df["Seats"].count() == 0


def test_a_link_in_another_column_does_not_lead_to_the_row():
    html = page("Ferries", "<table><tr><th>Ferry<th>Port<tr><td>Elm<td><a href=/elm>Elm</a><tr><td>Fir<td>Uig</table>")
    with Server({"/ferries?page=1": html, "/elm": infobox("Elm", {"Crew": 90, "Flag": "Malta"})}) as server:
        assert look_up(server, ["Elm"], "Crew").df["Crew"].count() == 0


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


@pytest.mark.parametrize(("header", "state"), [("<tr><th>Ferry<th>Seats", "found"), ("", "failed")])
def test_the_rows_behind_a_load_more_button_are_read_or_owned_up_to(header, state):
    routes = ferries() | {"/ferries?page=2": f"<table>{header}<tr><td>Cedar<td>50<tr><td>Dale<td>40</table>"}
    routes["/ferries?page=1"] = routes["/ferries?page=1"].replace("Next", "Load more")
    with Server(routes) as server:
        assert list(look_up(server, ["Dale", "Alder"]).states["Seats"]) == [state, "found"]
