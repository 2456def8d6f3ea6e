"""What passes between a widget and its front end."""

import subprocess
import sys
from decimal import Decimal
from urllib.parse import unquote

import pytest

import searchos
from tests.support import lakes


def paused(tmp_path, rows, columns=("Name", "Size"), **options):
    return searchos.research("Things", list(columns), rows=rows, sources=[tmp_path], start=False, **options).wait()


def test_a_large_table_is_sent_in_parts_and_then_only_what_changes(tmp_path, front_end):
    s = paused(tmp_path, [f"Thing {n}" for n in range(600)], ["Name", *"ABCDEFGHIJKLMNOPQRS"])
    view = front_end(s)
    view.until(lambda topics: len(topics["rows"]) == 600)
    sent = len(view.patches)
    assert sent > 1
    for n in range(100):
        s.set(n % 10, "A", f"value {n}")
    s.add_rows(["One more"])
    view.until(lambda topics: len(topics["rows"]) == 601)
    later = view.patches[sent:]
    assert {row for patch in later for row in patch["put"].get("rows", ())} == {*map(str, range(10)), "600"}
    assert len(later) < 100
    assert [patch["seq"] for patch in view.patches] == list(range(1, len(view.patches) + 1))
    assert view.topics["rows"]["9"]["cells"]["A"] == ["pinned", "value 99"]


def test_a_view_gets_the_whole_state_only_if_it_is_behind(tmp_path, front_end):
    view = front_end(paused(tmp_path, ["One"]))
    view.send("sync", seq=view.patches[-1]["seq"])
    view.send("sync", seq=0)
    assert [patch["whole"] for patch in view.patches] == [True, True]


@pytest.mark.parametrize(
    ("command", "args", "message"),
    [
        ("add_rows", {"text": "Two\nThree\t3"}, "Give only Name"),
        ("reject", {"row": 0, "column": "Size", "text": "4"}, "has just changed"),
        ("set", {"row": 9, "column": "Size", "text": "4"}, "no longer in the table"),
        ("edit_column", {"column": "Gone", "details": {}}, "no longer in the table"),
        ("_session", {}, "no command"),
    ],
)
def test_a_bad_command_is_answered_and_changes_nothing(tmp_path, front_end, command, args, message):
    s = paused(tmp_path, [{"Name": "One", "Size": "5"}])
    step = s.step
    assert message in front_end(s).send(command, **args)["error"]
    assert s.step == step


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda s: s.set(0, "Size", "it's 4"), "setting Size of row 0 to it's 4"),
        (lambda s: s.set({"Name": "One"}, "Size", None), "deleting Size of One"),
        (lambda s: s.set(0, "Size", Decimal(4)), "the latest edit"),
        (lambda s: s.add_column("Mass (kg)", description="Dry"), "adding the column Mass (kg)"),
        (lambda s: s.edit_column("Size", name="Bulk"), "the change to the column Size"),
        (lambda s: s.drop_column("Size"), "dropping the column Size"),
        (lambda s: s.add_rows(["Three"]), "adding Three"),
        (lambda s: s.drop_rows([0, 1]), "dropping 2 rows"),
        (lambda s: s.merge_rows({"Name": "One"}, {"Name": "Two"}), "merging Two into One"),
        (lambda s: s.block("example.org"), "blocking example.org"),
        (lambda s: s.steer("sort by Name").wait(), "the changes made for “sort by Name”"),
    ],
)
def test_undo_is_offered_in_words(tmp_path, front_end, edit, words):
    assert front_end(edit(paused(tmp_path, ["One", "Two"]))).topics["run"]["undo"] == words


def test_a_replay_takes_no_edits(tmp_path, front_end):
    s = paused(tmp_path, ["One"]).add_rows(["Two"]).wait()
    view = front_end(s)
    view.send("replay", step=1)
    assert not view.topics["rows"]
    assert "replay" in view.send("undo")["error"]
    view.send("replay", step=None)
    assert len(view.topics["rows"]) == 2


def test_a_large_graph_is_drawn_around_the_selection(tmp_path, front_end):
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "list.html").write_text(lakes.listing({f"Lake N{n}": (n + 1,) for n in range(400)}))
    columns = {"Name": "text", "Surface (km²)": "number"}
    view = front_end(searchos.research("List of Alpine lakes", columns, sources=[tmp_path / "pages"]).wait())
    view.send("draw_graph")
    assert "entity:0" in view.topics["nodes"]
    view.send("select", row=399, column="Name")
    assert "entity:399" in view.topics["nodes"]
    assert 400 < len(view.topics["nodes"]) <= 500


def test_a_joined_table_has_a_grid_and_its_edit_shows_in_the_rows_that_refer_to_it(front_end):
    columns = [{"name": name} for name in ("Lake", "Country", "Capital")]
    lookups = [{"key": ["Country"], "columns": ["Capital"]}]
    draft = lakes.DRAFT | {"columns": columns, "lookups": lookups, "rows": [["Lake Garda"], ["Lake Como"]]}
    with lakes.site() as site, lakes.steady_reader(Draft=draft) as model:
        s = searchos.research("Lake Garda and Lake Como", **lakes.through(site), **model.options).wait()
        view = front_end(s)
        assert [len(table["columns"]) for table in view.topics["run"]["tables"]] == [3, 2]
        (italy,) = (row for row in view.topics["rows"].values() if row["name"] == "Italy")
        view.send("set", row=italy["id"], column="Capital", text="Rome")
        assert [row["cells"]["Capital"][1] for row in view.topics["rows"].values()] == ["Rome"] * 3
        s.close()


def test_a_link_opens_the_page_at_the_quote(front_end):
    with lakes.site() as site:
        site.routes[lakes.path("Lake Thun")] = lakes.infobox("Lake Thun", {"Towns": "Thun-Nord, Spiez &amp; Faulensee"})
        s = searchos.research("Lakes", {"Lake": "text", "Towns": "text"}, rows=["Lake Thun"], **lakes.through(site))
        view = front_end(s.wait())
    view.send("select", row=0, column="Towns")
    (finding,) = view.topics["cell"]["selected"]["findings"]
    fragment = finding["source"]["url"].partition("#:~:text=")[2]
    assert not {"-", "&", " "} & set(fragment)  # these have a meaning of their own there
    assert list(map(unquote, fragment.split(","))) == ["Towns", "Thun-Nord, Spiez & Faulensee"]


def test_nested_asyncio_is_applied_only_when_asked_and_the_engine_works_with_it():
    script = """
import asyncio, sys, searchos
assert not {"IPython", "ipywidgets", "nest_asyncio", "nest_asyncio2"} & set(sys.modules)
assert not {"searchos_nb.keyless", "searchos_nb.agents", "rjieba", "tldextract"} & set(sys.modules)  # slow to import
assert not {"httpx", "searchos_nb.pages.formats", "searchos_nb.skills.registry"} & set(sys.modules)
assert set(searchos.__all__) <= set(dir(searchos))
searchos.allow_nested_asyncio()
async def inner():
    return await searchos.research("Lakes", ["Lake", "Outflow"], rows=["Lake Zug"], sources=[searchos.sample()])
async def outer():
    return asyncio.run(inner())
print(asyncio.run(outer()).df.at[0, "Outflow"])
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "Lorze\n"
    )
