"""The skill that coding agents install must describe the commands as they are."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from searchos_nb.cli import main

SKILL = Path(__file__).parents[2] / ".agents" / "skills" / "searchos" / "SKILL.md"
TEXT = SKILL.read_text(encoding="utf-8")


@pytest.fixture
def web(pumps):
    rows = "".join(f"<tr><td>{name}</td><td>{len(name)}</td></tr>" for name in ("Aero", "Boreas", "Calda"))
    pumps.routes["/models"] = f"<title>Heat pump models</title><table><tr><th>Model<th>Power (kW){rows}</table>"
    pumps.routes["/rival"] = "<title>Costs</title><p>Heat pumps are not cheaper than oil boilers over a winter.</p>"


def test_its_front_matter_is_in_the_agent_skills_format():
    header = yaml.safe_load(TEXT.split("---\n")[1])
    assert header["name"] == SKILL.parent.name
    assert 0 < len(header["description"]) <= 1024
    assert set(header) <= {"name", "description", "license", "compatibility"}


@pytest.mark.parametrize(("command", "table", "filled"), [("brief", "brief", "points"), ("run", "table", "evidence")])
def test_its_commands_run_and_print_the_fields_that_it_names(web, capsys, command, table, filled):
    printed = set()
    for line in re.findall(rf"^searchos ({command} .*)", TEXT, re.M):
        assert main(shlex.split(line)) == 0, line
        out = capsys.readouterr().out
        if not line.endswith("-f json"):
            assert "[1] http://127.0.0.1" in out
            continue
        result = json.loads(out)
        assert result[filled], line
        lists = {name: items for name, items in result.items() if isinstance(items, list) and name != "notes"}
        printed |= {*result, *(f"{name}[].{field}" for name, items in lists.items() for one in items for field in one)}
    rows = re.search(rf"\| Field of a {table} .*\n.*\n((?:\|.*\n)+)", TEXT)[1].splitlines()
    named = {field for row in rows for field in re.findall("`(.+?)`", row.split("|")[1])}
    assert len(named) > 5
    assert named <= printed
