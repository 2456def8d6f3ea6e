import pytest

import searchos
from searchos_nb.errors import BadInput
from searchos_nb.mcp.permissions import SourceAccess
from searchos_nb.settings import Settings

LAKES = "Lake,Depth (m)\nLake Como,425\nLake Thun,217\n"
PRIVATE = "Lake,Depth (m)\nLake Orta,31337\n"
JOB = {"rows": [{"Lake": "Lake Como"}, {"Lake": "Lake Orta"}], "columns": ["Depth (m)"], "wait": 50}


@pytest.fixture
def outside(folder):
    """A folder beside the given one, with a like name, and links that lead to it."""
    (path := folder.with_name("given-not")).mkdir()
    (path / "private.csv").write_text(PRIVATE)
    (folder / "lakes.csv").write_text(LAKES)
    (folder / ".hidden").mkdir()
    (folder / ".hidden" / "private.csv").write_text(PRIVATE)
    (folder / "linked").symlink_to(path)
    (folder / "linked.csv").symlink_to(path / "private.csv")
    (folder / "dangling.csv").symlink_to(path / "new.csv")
    return path


@pytest.fixture
def access(folder, outside, monkeypatch):
    monkeypatch.chdir(folder)
    return SourceAccess([folder], Settings.read())


@pytest.mark.parametrize(
    "name",
    [
        "../given-not/private.csv",
        "../given-not/missing.csv",
        "new/../../given-not/private.csv",
        "{outside}/private.csv",
        "{outside}",
        "..",
        "linked/private.csv",
        "linked/new/table.csv",
        "linked/../private.csv",
        "linked.csv",
        "dangling.csv",
        ".hidden/private.csv",
        ".env",
        "~/table.csv",
        "~nobody-at-all/table.csv",
        "file://{outside}/private.csv",
        "FILE:{outside}/private.csv",
        "searchos_workspace/mcp/allowance.json",
        "SearchOS_Workspace/skills/new/SKILL.md",
        "lakes\0.csv",
    ],
)
def test_a_path_that_leads_out_of_the_folders_is_refused(access, outside, name):
    name = name.format(outside=outside)
    for use in (access.path_to_read, access.path_to_write, lambda name: access.checked_sources([name])):
        with pytest.raises(BadInput, match=r"Give a path"):
            use(name)


def test_a_path_within_them_is_resolved(access, folder):
    (folder / "alias.csv").symlink_to(folder / "lakes.csv")
    names = ["lakes.csv", "new/../lakes.csv", "alias.csv", str(folder / "lakes.csv")]
    assert {access.path_to_read(name) for name in names} == {folder / "lakes.csv"}
    assert access.checked_sources([".", "wikipedia"]) == [str(folder), "wikipedia"]


def test_the_users_own_sources_can_be_read_but_not_written_or_widened(folder, outside, site):
    access = SourceAccess([], Settings.read(sources=[outside, site.url("/lists/lakes")]))
    assert access.checked_sources([str(outside / "private.csv"), site.url("/lists/lakes")])
    with pytest.raises(BadInput, match="no folder to write in"):
        access.path_to_write(str(outside / "table.csv"))
    with pytest.raises(BadInput, match=r"none of the user's services \(none\)"):
        access.checked_sources(["wikipedia"])
    with pytest.raises(BadInput, match="Only the user can name a URL"):
        access.checked_sources([site.url("/admin")])


async def test_a_client_reaches_no_file_and_no_session_but_those_it_was_given(connect, folder, outside, site):
    home = folder / "searchos_workspace"
    own = searchos.research("Lakes", ["Lake", "Depth (m)"], rows=["Lake Orta"], sources=[outside], home=home).wait(60)
    archive = own.export(folder / "own.zip")
    twin = searchos.research("Lakes", ["Lake", "Depth (m)"], rows=["Lake Como"], sources=[folder], home=home).wait(60)
    twin.set(0, "Depth (m)", 1).close()
    assert own.df["Depth (m)"].tolist() == [31337]
    own.close()

    async with connect() as call:
        session = (await call("enrich", **JOB, sources=["."]))["session"]
        assert [row["Depth (m)"] for row in await call.table(session)] == [425, None]
        assert "Cannot read" in await call.refusal("enrich", file="linked.csv", columns=["Area"])
        assert "Cannot read" in await call.refusal("brief", question="Lake Orta", sources=[str(outside)])
        assert "Cannot write" in await call.refusal("export", session=session, path="dangling.csv")
        (folder / "notes.md").write_text("My own notes.")
        assert "not an earlier export" in await call.refusal("export", session=session, path="notes.md")
        for name in (own.id, str(archive), f"../../sessions/{own.id}", ".", ""):
            assert "No client began" in await call.refusal("results", session=name)

        job = {"question": "Lakes", "columns": ["Lake", "Depth (m)"], "rows": ["Lake Como"], "sources": ["."]}
        again = (await call("research", **job, wait=50))["session"]
        assert again != twin.id and await call.table(again) == [{"Lake": "Lake Como", "Depth (m)": 425}]
        assert {found["session"] for found in (await call("history"))["sessions"]} == {session, again}
    assert [path.name for path in outside.iterdir()] == ["private.csv"] and not site.log


async def test_what_the_user_stops_giving_is_out_of_reach_in_earlier_sessions_too(connect, folder, outside, site):
    async with connect(folders=[folder, outside]) as call:
        from_files = (await call("enrich", **JOB, sources=[str(outside)]))["session"]
        from_the_web = (await call("enrich", **JOB))["session"]
    async with connect("--source", folder) as call:
        assert "outside the folders" in await call.refusal("evidence", session=from_files)
        assert len(await call.table(from_the_web)) == 2
        assert "no longer gives" in await call.refusal("add_rows", session=from_the_web, keys=["A private name"])
