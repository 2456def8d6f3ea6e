"""`setup` and `doctor`."""

import argparse
import getpass
import re
import sys
from collections.abc import Collection
from typing import Any

from searchos_nb.cli import terminal
from searchos_nb.errors import BadInput
from searchos_nb.models import PRESETS, limits_of
from searchos_nb.session import setup
from searchos_nb.settings import ENV_FILE, LOCAL, SETTINGS_FILE, Settings

COMPATIBLE = "other"  # a server that speaks OpenAI's protocol


def add_commands(commands: terminal.Commands) -> None:
    wizard = commands.add_parser("setup", help="choose a model, a search service and a budget; test and save them")
    wizard.set_defaults(perform=_setup)
    doctor = commands.add_parser("doctor", help="check each piece", description=setup.CHECK_COST)
    doctor.add_argument("--json", action="store_true", help="print objects with name, ok and detail")
    doctor.set_defaults(perform=_doctor)


def _doctor(options: argparse.Namespace) -> int:
    settings = Settings.read()
    terminal.say(setup.CHECK_COST)
    checks = setup.check(settings)
    if options.json:
        terminal.print_json([check._asdict() for check in checks])
    else:
        _print_checks(checks)
    return 0 if all(check.ok for check in checks) else terminal.FAILED


def _print_checks(checks: list[setup.Check]) -> None:
    marks = {True: terminal.line("ok", "green"), False: terminal.line("FAILED", "bold red")}
    terminal.print_table(("", "", ""), ((marks[check.ok], check.name, check.detail) for check in checks))


def _setup(_: argparse.Namespace) -> int:
    wizard = _Wizard(Settings.read())
    terminal.say("Enter keeps the answer in brackets. Keys are not shown as you type them.")
    try:
        wizard.ask_model()
        wizard.ask_search()
        wizard.ask_budget()
        settings = setup.trial(wizard.choices, wizard.keys)
        if _choose(f"{setup.CHECK_COST} Check now?", ("yes", "no"), "yes") == "yes":
            _print_checks(checks := setup.check(settings))
            if not all(check.ok for check in checks) and _choose("Save all the same?", ("yes", "no"), "no") == "no":
                terminal.say("Nothing was saved.")
                return terminal.FAILED
    except EOFError:
        raise BadInput(f"The answers ended early, so nothing was saved. Scripts can write {SETTINGS_FILE}.") from None
    for warning in setup.save(wizard.choices, wizard.keys):
        terminal.say(warning)
    keys = f"Keys are in {ENV_FILE}: keep it out of version control." * any(wizard.keys.values())
    terminal.say(f"Saved in {SETTINGS_FILE}, for commands and notebooks in this folder. {keys}")
    return 0


class _Wizard:
    def __init__(self, now: Settings) -> None:
        self._now = now
        self.choices: dict[str, Any] = {}
        self.keys: dict[str, str] = {}

    def ask_model(self) -> None:
        now = self._now
        provider = _choose("Model provider; local needs no key.", (LOCAL, *PRESETS, COMPATIBLE), now.model)
        if provider == now.model != LOCAL:
            return
        base = model = None
        if provider == COMPATIBLE:
            provider, base, model = "openai", _ask("Its address, as in http://localhost:8080/v1"), _ask("Model")
        elif provider != LOCAL:
            preset = PRESETS[provider]
            base, model = preset.api_base and _ask("Its address", preset.api_base), _ask("Model", preset.main)
        self.choices |= setup.model_choices(provider, model, base)
        if variable := setup.key_variable(provider, base):
            self._ask_variable(variable)

    def ask_search(self) -> None:
        kept = ", ".join(self._now.sources) or "automatic"  # those whose keys are set, or else the keyless ones
        service = _choose("Search service; automatic works with no key.", ("automatic", *setup.SEARCH_VARIABLES), kept)
        if service != kept:
            self.choices["sources"] = [service] if service in setup.SEARCH_VARIABLES else None
        for variable in setup.SEARCH_VARIABLES.get(service, ()):
            self._ask_variable(variable)

    def ask_budget(self) -> None:
        if self.choices.get("model", self._now.model) == LOCAL:
            return
        now = f"{limits_of(self._now.budget, self._now).usd:g}"
        while not re.fullmatch(r"\d+(\.\d+)?", usd := _ask("The most that one session may spend, in dollars", now)):
            terminal.say("Write a number, such as 2.50.")
        if usd != now:
            self.choices["budget"] = {"usd": float(usd)}

    def _ask_variable(self, name: str) -> None:
        prompt = f"{name} [{'as it is' if self._now.variable(name) else 'none'}]: "
        self.keys[name] = getpass.getpass(prompt) if "KEY" in name and sys.stdin.isatty() else _read(prompt)


def _choose(question: str, answers: Collection[str], default: str) -> str:
    while True:
        answer = _ask(f"{question} ({', '.join(answers)})", default)
        meant = [known for known in answers if known.startswith(answer.lower())]
        if answer == default or len(meant) == 1:
            return default if answer == default else meant[0]
        terminal.say("That is not one of the answers.")  # not repeated: it may be a key pasted too soon


def _ask(question: str, default: str = "") -> str:
    while not (answer := _read(f"{question}{f' [{default}]' * bool(default)}: ") or default):
        pass
    return answer


def _read(prompt: str) -> str:
    print(terminal.harmless(prompt), end="" if sys.stdin.isatty() else "\n", file=sys.stderr, flush=True)
    return input().strip()
