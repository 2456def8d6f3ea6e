import re

from tests.support import lakes
from tests.support.lakes import DRAFT, LAKES, calls, listing, reader

AREAS = DRAFT | {"columns": DRAFT["columns"][:2]}


def both_lists(request):
    take = [{"column": "Lake", "slot": "0"}, {"column": "Area (km²)", "slot": "1"}]
    tables = re.findall(r"\[(T\d+)\] TABLE.*Surface", request.text)
    return {"rules": [{"source": table, "take": take} for table in tables], "complete": True}


def finding(request, value):
    return int(re.search(rf"#(\d+) {value} ", request.text)[1])


def test_formats_are_no_conflict_and_real_disagreement_is_weighed(site, research):
    other = {"Lake Garda": ("370 km²",), "Lake Thun": ("48.35",), "Lake Como": ("190",)}
    site.routes["/lists/other"] = listing(other, "Alpine lakes, another list")

    def rule(request):
        return {"rulings": [{"finding": finding(request, 146), "reason": "It is the survey's figure."}]}

    with reader(Draft=AREAS, ListReading=both_lists, Rulings=rule) as model:
        s = research(site, model).wait(60)
    assert s.df.set_index("Lake")["Area (km²)"][list(other)].tolist() == [370, 48.35, 146]
    assert set(s.states["Area (km²)"]) == {"found"}
    assert "Garda" not in calls(model, "Rulings")[0].text
    assert s.evidence.query("value == 190")[["chosen", "status"]].values.tolist() == [[False, "active"]]
    kinds = [kind for a, b, kind in s.graph.edges(data="kind") if a.startswith("finding") and b.startswith("finding")]
    assert sorted(kinds) == ["conflict", "refine", "support"]


def test_a_conflict_that_the_model_cannot_settle_stays_one(site, research):
    site.routes["/lists/other"] = listing({"Lake Garda": (370,), "Lake Como": (190,)}, "Alpine lakes, another list")
    with reader(Draft=AREAS, ListReading=both_lists) as model:
        s = research(site, model).wait(60)
    assert s.states["Area (km²)"][s.df["Lake"] == "Lake Como"].tolist() == ["conflict"]
    assert len(calls(model, "Rulings")) == 1


def test_the_audit_drops_totals_and_merges_aliases(site, research):
    site.routes["/lists/lakes"] = listing(LAKES | {"Benaco": (370,), "All lakes": (612.3,)})
    verdict = {"drop": [{"row": 6, "reason": "It is a total."}], "merge": [[0, 5]]}
    with reader(Draft=AREAS, Audit=verdict) as model:
        s = research(site, model).wait(60)
    assert s.df["Lake"].tolist() == list(LAKES)
    assert s.notes == ["Left out All lakes: It is a total.", "Took Benaco as another name for Lake Garda."]
    assert set(s.evidence.query("row == 0 and column == 'Lake'").value) == {"Lake Garda", "Benaco"}


def test_the_audit_cannot_drop_rows_that_the_user_gave(site, research):
    with reader(Audit={"drop": [{"row": 0, "reason": "No."}]}) as model:
        s = research(site, model, columns={"Lake": "text", "Depth (m)": "number"}, rows=["Lake Como"]).wait(60)
    assert s.df["Lake"].tolist() == ["Lake Como"]


def test_the_audit_sends_for_missing_rows_once(site, research):
    site.routes["/lists/french"] = listing({"Annecy": (27.6,)}, "Savoie").replace("Surface", "Superficie")

    def read(request):
        table = lakes.part(request, "Superficie") if "5 rows are known" in request.text else None
        take = [{"column": "Lake", "slot": "0"}, {"column": "Area (km²)", "slot": "1"}]
        return {"rules": [{"source": table, "take": take}], "complete": True} if table else lakes.read_list(request)

    with reader(Draft=AREAS, ListReading=read, Audit={"queries": ["Savoie"]}) as model:
        s = research(site, model).wait(60)
    assert s.df["Lake"].tolist() == [*LAKES, "Annecy"]
    assert len(calls(model, "Audit")) == 2


def test_a_spot_check_that_fails_has_the_recipes_values_read_again(site, research):
    for name, (_, depth, _) in LAKES.items():
        site.routes[lakes.path(name)] = lakes.infobox(
            name, {"Mean depth": f"{depth // 2} m", "Max. depth": f"{depth} m"}
        )

    def read(request):
        slot = lakes.part(request, "Max. depth" if "Correction:" in request.text else "Mean depth")
        take = [{"column": "Depth (m)", "slot": slot}]
        return (
            {"about": "this row", "rules": [{"source": "page", "take": take}]}
            if lakes.is_own(request)
            else {"about": "many rows"}
        )

    with reader(RowReading=read, Audit=lambda request: {"wrong": [finding(request, 173)]}) as model:
        s = research(site, model).wait(60)
    assert s.df["Depth (m)"].tolist() == [depth for _, depth, _ in LAKES.values()]
    assert set(s.states["Depth (m)"]) == {"found"}


def test_only_sentences_that_their_citations_bear_out_are_published(site, research):
    def write(request):
        depth = int(re.search(r"425 #(\d+)", request.text)[1])
        sentences = [
            {"text": "Lake Como is the deepest, at 425 m.", "cites": [depth]},
            {"text": "Lake Como is 999 m deep.", "cites": [depth]},
            {"text": "Loch Ness is deep.", "cites": [4040]},
            {"text": "Lakes are wet.", "cites": []},
        ]
        return {"sections": [{"sentences": sentences}]}

    with reader(Prose=write) as model:
        s = research(site, model).wait(60)
    with s.read() as state:
        assert [text for text, _ in state.sections[0].sentences] == ["Lake Como is the deepest, at 425 m."]


def test_synthesis_can_be_switched_off(site, research):
    with reader() as model:
        research(site, model, synthesis=False).wait(60)
    assert not calls(model, "Prose")


def test_the_audit_cuts_a_remark_off_a_value_but_cannot_reword_it(site, research):
    for name in ("Lake Garda", "Lake Como"):
        site.routes[lakes.path(name)] = lakes.infobox(name, {"Country": "Italy; note - see the map"})
    trims = [{"row": 0, "column": "Country", "keep": "Italy"}, {"row": 1, "column": "Country", "keep": "France"}]
    with reader(Audit={"trim": trims}) as model:
        s = research(site, model, columns={"Lake": "text", "Country": "text"}, rows=list(LAKES)[:2]).wait(60)
    assert s.df["Country"].tolist() == ["Italy", "Italy; note - see the map"]
    assert s.verify().empty


def test_aliases_from_two_lists_are_merged_before_they_are_looked_up(site, research):
    site.routes["/lists/other"] = listing({"Benaco": (370,)} | LAKES, "Alpine lakes, another list")

    def merge(request):
        rows = {name: int(row) for row, name in re.findall(r"^(\d+)\|([^|]+)", request.text, re.M)}
        return {"merge": [[rows["Lake Garda"], rows["Benaco"]]]} if "Benaco" in rows else {}

    site.routes["/lists/lakes"] = listing(LAKES | {"Lake Iseo": (65,)})
    with reader(ListReading=both_lists, Audit=merge) as model:
        s = research(site, model).wait(60)
    assert "Benaco" not in s.df["Lake"].tolist()
    assert not site.requests("/wiki/Benaco")
