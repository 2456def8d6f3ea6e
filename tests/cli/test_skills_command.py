from pathlib import Path


def on(cli):
    return {skill["name"] for skill in cli("skills", "list", "--json").json if skill["enabled"]}


def test_the_list_gives_each_skills_name_kind_and_description(cli):
    skills = cli("skills", "list", "--json").json
    assert {skill["kind"] for skill in skills} == {"orchestrator", "strategy", "access"}
    assert all(skill["name"] and skill["description"] for skill in skills)
    assert len(cli("skills").out.splitlines()) == 1 + len(skills)


def test_a_switch_holds_for_later_commands(cli):
    first, second, *_ = everything = sorted(on(cli))
    cli("skills", "off", first)
    assert on(cli) == set(everything) - {first}
    cli("skills", "only", second)
    cli("skills", "on", first)
    assert on(cli) == {first, second}
    cli("skills", "all")
    assert on(cli) == set(everything)
    assert cli("skills", "off", "no-such-skill").status == 2


def test_a_staged_skill_is_off_until_it_is_approved(cli):
    for name in ("kept", "unwanted"):
        (folder := Path("searchos_workspace/staged_skills", name)).mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Look twice.\n---\nLook twice.")
    assert "kept is staged" in cli("skills").err and "kept" not in on(cli)
    cli("skills", "approve", "kept")
    cli("skills", "discard", "unwanted")
    assert "kept" in on(cli) and "unwanted" not in cli("skills").out
