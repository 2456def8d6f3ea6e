import pandas as pd
import pytest

import searchos
from searchos import BadInput
from tests.support import lakes
from tests.support.server import Server

COMO, GARDA, THUN = ({"Lake": f"Lake {name}"} for name in ("Como", "Garda", "Thun"))
DEPTH, AREA = "Depth (m)", "Area (km²)"


def cell(session, lake, column, of="df"):
    return getattr(session, of).loc[session.df["Lake"] == lake["Lake"], column].item()


def second_opinion(site, depth=410):
    site.routes["/atlas/como"] = lakes.infobox("Lake Como", {"Max. depth": f"{depth} m"}, "<p>An atlas of depth.</p>")


def test_a_pin_shows_at_once_and_undo_brings_the_finding_back(research):
    s = research().set(COMO, DEPTH, "0.4 km")
    assert (cell(s, COMO, DEPTH), cell(s, COMO, DEPTH, "states")) == (400, "pinned")
    assert not s.evidence.query("value == 425")["chosen"].any()
    assert cell(s.undo().wait(), COMO, DEPTH) == 425


def test_a_rejected_value_is_replaced_from_elsewhere(research, site):
    s = research()
    second_opinion(site)
    site.routes["/search"] = {"results": [{"url": site.url("/atlas/como"), "title": "Lake Como"}]}
    assert cell(s.reject(COMO, DEPTH).wait(), COMO, DEPTH) == 410
    assert set(s.evidence.query("value == 425")["status"]) == {"rejected"}
    with pytest.warns(UserWarning, match="value="):
        s.reject(COMO, DEPTH)
    assert cell(s, COMO, DEPTH) == 410


def test_a_choice_among_rivals_holds_through_a_refresh(research, site):
    s = research()
    second_opinion(site)
    site.routes["/search"] = {"results": [{"url": site.url("/atlas/como"), "title": "Lake Como"}]}
    s.reject(COMO, DEPTH).wait().undo().wait()
    assert (cell(s, COMO, DEPTH), cell(s, COMO, DEPTH, "states")) == (425, "found")
    s.repair([(COMO, DEPTH)]).wait()
    assert cell(s, COMO, DEPTH, "states") == "conflict"
    s.choose(s.evidence.query("value == 410")).wait()
    site.routes["/atlas/como"] += "<p>Second edition.</p>"
    assert (cell(s.refresh().wait(), COMO, DEPTH), cell(s, COMO, DEPTH, "states")) == (410, "found")
    assert list(s.evidence.query("value == 410")["status"]) == ["withdrawn", "active"]


def test_a_new_column_is_filled_from_stored_pages(research, site):
    s = research()
    fetched = len(site.log)
    assert s.add_column("Country").status == "running"
    assert cell(s.wait(), THUN, "Country") == "Switzerland"
    assert len(site.log) == fetched


def test_a_new_unit_converts_findings_and_pins_and_spends_nothing(research, spent):
    s = research().set(COMO, DEPTH, 425)
    before = spent()
    s.edit_column(DEPTH, name="Depth (km)").wait()
    assert [cell(s, lake, "Depth (km)") for lake in (COMO, GARDA)] == pytest.approx([0.425, 0.346])
    assert spent() == before


def test_a_changed_key_reopens_its_row(research, site):
    s = research()
    site.routes["/wiki/Lake_Iseo"] = lakes.infobox("Lake Iseo", {"Max. depth": "251 m"})
    s.set(COMO, "Lake", "Lake Iseo")
    assert cell(s.wait(), {"Lake": "Lake Iseo"}, DEPTH) == 251
    assert pd.isna(cell(s, {"Lake": "Lake Iseo"}, AREA))


@pytest.mark.parametrize("narrowing", ["only Surface above 40", "top 3 by Surface"])
def test_a_key_may_take_the_name_of_a_row_that_is_not_shown(site, narrowing):
    s = searchos.research("List of Alpine lakes", {"Lake": "text", "Surface": "number"}, **lakes.through(site))
    assert len(s.wait(60).steer(narrowing).wait(60).df) == 3
    s.set(THUN, "Lake", "Lake Orta").wait(60)
    assert s.df.loc[2].tolist() == ["Lake Orta", 18.2]
    assert s.undo().wait(60).df.loc[2].tolist() == ["Lake Thun", 48.3]
    assert s.undo().wait(60).df["Lake"].tolist() == list(lakes.LAKES)


def test_a_steer_meets_the_rules_that_python_does(site):
    def change(request):
        if "wide" in request.text:
            return {"add_columns": [{"name": f"New {n}"} for n in range(3)], "reply": "Added."}
        return {"add_columns": [{"name": "Notes"}], "drop_rows": ["Lake Thun"], "reply": "Added."}

    mine = pd.DataFrame({"Lake": ["Lake Como", "Lake Thun"], "Notes": [None, "mine"]})
    with lakes.steady_reader(Revision=change) as model:
        columns = [f"Fact {n}" for n in range(97)]
        s = searchos.enrich(mine, columns, "Lake", start=False, **lakes.through(site), **model.options).wait(60)
        assert s.steer("Make it wide.").wait(60).answer == "This could not be done. A table may have up to 100 columns."
        assert "already has a column 'Notes'" in s.steer("Add notes, and drop Thun.").wait(60).answer
    assert (len(s.plan.columns), s.df["Lake"].tolist()) == (98, ["Lake Como"])
    with pytest.raises(BadInput, match="up to 100 columns"):
        s.add_column("One").add_column("Two").add_column("Three")


def test_a_column_added_after_an_undo_does_not_take_values_of_another_meaning(research):
    s = research().add_column("Country").wait().undo().wait()
    assert s.pause().add_column("Country", description="of the outflow").df["Country"].isna().all()


def test_a_follow_up_is_answered_again_once_its_values_have_changed(site):
    s = searchos.research("List of Alpine lakes", {"Lake": "text", "Surface": "number"}, **lakes.through(site))
    assert "Garda" in s.wait(60).ask("top 1 by Surface").wait(60).answer
    assert "Como" in s.drop_rows([GARDA]).ask("top 1 by Surface").wait(60).answer


def test_rows_are_added_merged_and_dropped(research):
    s = research().add_rows("Lago di Como").wait()
    s.merge_rows(COMO, {"Lake": "Lago di Como"}).drop_rows([GARDA]).wait()
    assert list(s.df["Lake"]) == ["Lake Como", "Lake Thun", "Lake Brienz", "Lake Orta"]
    assert cell(s.add_rows("Lake Garda").wait(), GARDA, DEPTH) == 346


@pytest.mark.parametrize("host", ["localhost", "www.localhost", "*.localhost"])
def test_a_block_withdraws_the_values_of_every_host_that_it_keeps_closed(host):
    with Server({"/lakes": lakes.listing({"Lake Idro": (11,), "Lake Como": (146,)})}) as server:
        s = searchos.research("Lakes", ["Lake"], sources=[f"http://localhost:{server.port}/lakes"]).wait(60)
        assert len(s.df) == 2
        assert s.block(host).df.empty


def test_blocking_a_site_withdraws_its_values(research):
    s = research().block("http://127.0.0.1/wiki").wait()
    assert s.df.empty
    assert len(s.undo().wait().df) == 5


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: s.set(COMO, DEPTH, "deep"), "does not fit"),
        (lambda s: s.set(99, DEPTH, 1), "no row 99"),
        (lambda s: s.set(COMO, "Depth", 1), "no column 'Depth'"),
        (lambda s: s.set(COMO, "Lake", "Lake Thun"), "already a row"),
        (lambda s: s.set(COMO, "Lake", None), "cannot be blank"),
        (lambda s: s.reject(COMO, "Lake"), "key cannot be rejected"),
        (lambda s: s.choose(10**6), "no finding"),
        (lambda s: s.choose(s.evidence), "one line"),
        (lambda s: s.repair([DEPTH]), "pairs"),
        (lambda s: s.add_column(DEPTH, "text"), "already a column"),
        (lambda s: s.add_column("X", colour="red"), "no 'colour'"),
        (lambda s: s.edit_column("Lake", type="number"), "does not fit"),
        (lambda s: s.drop_column("Lake"), "is the key"),
        (lambda s: s.drop_rows([0, 99]), "no row 99"),
        (lambda s: s.merge_rows(0, 0), "same row"),
        (lambda s: s.block("not a host"), "not a host"),
        (lambda s: s.steer(" "), "Say something"),
        (lambda s: s.resume(5), "searchos.Budget"),
        (lambda s: s.undo(), "nothing to undo"),
    ],
)
def test_a_bad_edit_is_explained_and_changes_nothing(finished, edit, message):
    step = finished.step
    with pytest.raises(BadInput, match=message):
        edit(finished)
    assert finished.step == step


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    with lakes.site() as site, lakes.reader() as model:
        home = tmp_path_factory.mktemp("workspace")
        return searchos.research("List the Alpine lakes.", home=home, **lakes.through(site), **model.options).wait()


def test_rows_need_columns(options):
    with pytest.raises(BadInput, match="give columns="):
        searchos.research("How deep are they?", rows=["Lake Como"], **options)


def test_labels_offer_what_the_stored_pages_call_things(research):
    assert "Country" in research().add_column("Nation").wait().labels("Nation")
