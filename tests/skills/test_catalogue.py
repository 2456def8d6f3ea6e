from collections import Counter

import pytest
import yaml

from searchos_nb.errors import BadInput
from searchos_nb.settings import Settings
from searchos_nb.skills import approve, catalogue, discard, switch


def enabled(**options):
    return {skill.name for skill in catalogue(Settings.read(**options)).entries if skill.enabled}


def test_the_library_has_three_layers_in_the_agent_skills_format():
    found = catalogue(Settings.read())
    kinds = Counter(skill.kind for skill in found.entries)
    assert kinds["orchestrator"] >= 2 and kinds["strategy"] >= 20 and kinds["access"] >= 10
    assert not found.warnings
    for skill in found.entries:
        front = yaml.safe_load((skill.path / "SKILL.md").read_text(encoding="utf-8").split("---\n")[1])
        assert front.keys() == {"name", "description", "metadata"}
        assert front["metadata"].pop("internal") is True  # so that `npx skills add` does not offer it
        assert all(isinstance(value, str) for value in front["metadata"].values())
        assert len(skill.text) < 450
        assert ("\nAvoid: " in skill.text) == (skill.kind == "strategy")
        assert bool(skill.signature) == (skill.kind == "access")


def test_a_project_skill_wins_over_one_at_home_and_over_the_library(write):
    write("counting", "From home.", root="~/.searchos/skills")
    write("tides", "From home.", root="~/.searchos/skills")
    write("tides", "From the project.")
    found = {skill.name: skill for skill in catalogue(Settings.read()).entries}
    assert (found["counting"].origin, found["tides"].text) == ("home", "From the project.")


def test_an_edited_skill_is_read_again(write):
    write("tides", "Old.")
    catalogue(Settings.read())
    write("tides", "Newer.")
    assert [skill.text for skill in catalogue(Settings.read()).entries if skill.name == "tides"] == ["Newer."]


def test_a_file_saved_on_windows_loads(write):
    path = write("tides", "Ask the harbour.\nAvoid: guessing.", keywords="[tide, ebb]") / "SKILL.md"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (skill,) = (skill for skill in catalogue(Settings.read()).entries if skill.name == "tides")
    assert (skill.text, skill.keywords) == ("Ask the harbour.\nAvoid: guessing.", ("tide", "ebb"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"No front matter.", "must begin with front matter"),
        (b"---\nname: bad\ndescription: a: b: c\n---\nx", "quote any value with a colon"),
        (b"---\nname: other\ndescription: d\n---\nx", "differs from its folder"),
        (b"---\nname: Bad Name\ndescription: d\n---\nx", "lower-case"),
        (b"---\nname: bad\n---\nx", "needs a description"),
        (b"---\nname: bad\ndescription: d\n---\n", "no text"),
        (b"---\nname: bad\ndescription: d\nmetadata:\n  kind: magic\n---\nx", "kind must be"),
        (b"---\nname: bad\ndescription: d\nmetadata:\n  kind: access\n  hosts: org\n---\nx", "must name its hosts"),
        (b"---\nname: bad\ndescription: d\nmetadata:\n  kind: access\n  hosts: a.test\n---\nx", "no file skill.py"),
        (b"---\nname: !!python/object/apply:print []\n---\nx", "not YAML"),
        (b"---\nname: bad\ndescription: caf\xe9\n---\nx", "UTF-8"),
        pytest.param(b"x" * 1_000_001, "over 1,000,000 bytes", id="huge"),
    ],
)
def test_a_broken_skill_is_named_and_the_rest_load(write, content, cause):
    (write("bad") / "SKILL.md").write_bytes(content)
    write("good")
    found = catalogue(Settings.read())
    assert cause in found.broken["bad"] and "bad" in found.warnings[0]
    assert {"good", "arxiv"} <= {skill.name for skill in found.entries}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("def run(:", "line 1"),
        ("def run(code): ...", "code needs one of the types"),
        ("def run(code: str = input()): ...", "plain value"),
        ("async def run(): ...", "plain `def run"),
    ],
)
def test_a_broken_script_is_named(write, script, cause):
    write("bad", script=script, hosts="a.test")
    assert cause in catalogue(Settings.read()).broken["bad"]


def test_the_environment_switches(monkeypatch):
    monkeypatch.setenv("SEARCHOS_SKILL_ONLY", "en_wikipedia_org,ranking_top_n,wikid")
    assert enabled() == {"mediawiki", "ranking-top-n", "wikidata"}
    monkeypatch.setenv("SEARCHOS_SKILL_LAYERS_DISABLED", "access")
    assert enabled() == {"ranking-top-n"}
    monkeypatch.setenv("SEARCHOS_SKILLS_DISABLED", "1")
    assert enabled() == set()


def test_a_switch_that_matches_nothing_is_reported():
    warnings = catalogue(Settings.read(skill_off="arxvi", skill_layers_disabled="acess")).warnings
    assert "Did you mean arxiv?" in warnings[0] and "'acess'" in warnings[1]


def test_only_on_off_and_all():
    everything, options = enabled(), {}

    def after(verb, *names):
        options.update(switch(Settings.read(**options), verb, names))
        return enabled(**options)

    assert after("off", "arxiv", "git") == everything - {"arxiv", "github"}
    assert after("on", "arxiv") == everything - {"github"}
    assert after("only", "pubmed") == {"pubmed"}
    assert after("on", "counting") == {"pubmed", "counting"}
    assert after("off", "pubmed", "counting") == set()
    assert after("on", "arxiv") == {"arxiv"}
    assert after("all") == everything
    with pytest.raises(BadInput, match="no skill 'nope'"):
        after("on", "nope")


def test_one_skill_of_a_disabled_layer_can_be_turned_on():
    options = switch(Settings.read(skill_layers_disabled="access"), "on", ["arxiv"])
    assert enabled(**options) == enabled(skill_layers_disabled="access") | {"arxiv"}


def test_a_staged_skill_is_unused_until_it_is_approved(write):
    settings = Settings.read()
    for name in ("kept", "unwanted"):
        write(name, script="def read(url): ...", hosts="a.test", root=settings.home / "staged_skills")
    assert not {"kept", "unwanted"} & enabled()
    approve(settings, "kept")
    discard(settings, "unwanted")
    assert "kept" in enabled() and not catalogue(settings).staged
    with pytest.raises(BadInput, match="is staged"):
        discard(settings, "../skills")
