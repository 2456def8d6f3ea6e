import re
import shlex
import subprocess
import sys
from pathlib import Path

from searchos_nb.cli import parse_arguments
from searchos_nb.settings import EFFORTS, Settings

DOCS = Path(__file__).parents[2] / "docs"


def test_every_command_in_the_manual_is_understood():
    commands = re.findall(r"^searchos (.+)", (DOCS / "cli.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert commands and all(callable(parse_arguments(shlex.split(command)).handler) for command in commands)


def test_the_manual_lists_every_setting_and_effort_level():
    text = (DOCS / "settings.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in text] == ["variables"]
    for name, level in EFFORTS.items():
        figures = (level.turns, level.searches, level.skills, level.seconds // 60, level.usd, f"{level.tokens:,}")
        searches = f"{level.paid_searches:,} | {level.paid_searches_a_row}"
        assert f"| `{name}` | {' | '.join(map(str, figures))} | {searches} |" in text


def test_the_list_of_commands_loads_no_engine():
    code = "import sys, searchos_nb.cli as c\ntry: c.main(['--help'])\nfinally: print(*sys.modules, file=sys.stderr)"
    ran = subprocess.run([sys.executable, "-c", code], cwd=DOCS.parent, capture_output=True, text=True, check=True)
    assert "doctor" in ran.stdout and not {"pandas", "pydantic", "httpx"} & set(ran.stderr.split())
