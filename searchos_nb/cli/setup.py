"""The commands that check and change the settings: setup, doctor, skills and trust."""

import argparse
import getpass
import json
import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from searchos_nb import skills
from searchos_nb.cli import terminal
from searchos_nb.errors import BadInput, ModelError, Untrusted
from searchos_nb.session import setup
from searchos_nb.settings import CONTACT_VARIABLE, ENV_FILE, LOCAL, SECRETS, SETTINGS_FILE, Settings, trust
from searchos_nb.settings.keys import redact
from searchos_nb.settings.layers import PREFIX, SettingEntry
from searchos_nb.text.patterns import EMAIL

COMPATIBLE = "other"  # a server that speaks OpenAI's protocol
_CONTACT = re.compile(rf"{EMAIL.pattern}|https?://[\w.-]+(/[\w./~-]*)?", re.ASCII)

SWITCHES = {"only": "use only these", "on": "turn these on", "off": "turn these off"}


def configure_setup(parser: argparse.ArgumentParser) -> None:
    """Set up the handler of `searchos setup`, which asks the user for the settings and saves them."""
    parser.set_defaults(handler=_handle_setup)


def configure_doctor(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos doctor`, which checks that the settings work."""
    parser.description = setup.CHECK_COST
    parser.add_argument("--live", action="store_true", help=f"try a real question too. {setup.LIVE_COST}")
    parser.add_argument("--json", action="store_true", help="print objects with name, ok and detail")
    parser.set_defaults(handler=_handle_doctor)


def _handle_doctor(args: argparse.Namespace) -> int:
    settings = Settings.read()
    terminal.print_stderr(f"{setup.CHECK_COST} {setup.LIVE_COST}" if args.live else setup.CHECK_COST)
    checks = setup.check(settings)
    if args.live:
        checks = setup.shareable([*checks, *setup.check_live(settings)], settings)
    if args.json:
        terminal.print_json([check._asdict() for check in checks])
    else:
        _print_checks(checks)
    return 0 if all(check.ok for check in checks) else terminal.FAILED


def _print_checks(checks: "list[setup.CheckResult]") -> None:
    marks = {True: terminal.one_line("ok", "green"), False: terminal.one_line("FAILED", "bold red")}
    terminal.print_table(("", "", ""), ((marks[check.ok], check.name, check.detail) for check in checks))


def _handle_setup(_: argparse.Namespace) -> int:
    wizard = _Wizard(Settings.preview())
    terminal.print_stderr("Enter keeps the answer in brackets. Keys are not shown as you type them.")
    try:
        wizard.ask_model()
        wizard.ask_search()
        wizard.ask_contact()
        wizard.ask_budget()
        if not _passes_or_is_accepted(wizard):
            terminal.print_stderr("Nothing was saved.")
            return terminal.FAILED
    except EOFError:
        raise BadInput(f"The answers ended early, so nothing was saved. Scripts can write {SETTINGS_FILE}.") from None
    for warning in setup.save(wizard.choices, wizard.keys):
        terminal.print_stderr(warning)
    keys = f"What is yours alone is in {ENV_FILE}, which git now ignores." if any(wizard.keys.values()) else ""
    terminal.print_stderr(f"Saved in {SETTINGS_FILE}, for commands and notebooks in this folder. {keys}")
    return 0


def _passes_or_is_accepted(wizard: "_Wizard") -> bool:
    """Offer to check the answers, and say whether to save them."""
    try:
        settings = setup.trial(wizard.choices, wizard.keys)
    except Untrusted:  # saving says which line it is
        terminal.print_stderr(
            "The answers cannot be checked yet, since this folder has settings that you have not trusted."
        )
        return True
    if _choose(f"{setup.CHECK_COST} Check now?", ("yes", "no"), "yes") == "no":
        return True
    checks = setup.check(settings)
    _print_checks(checks)
    return all(check.ok for check in checks) or _choose("Save all the same?", ("yes", "no"), "no") == "yes"


class _Wizard:
    """Asks the questions of `setup`, and collects the choices and keys to save."""

    def __init__(self, now: Settings) -> None:
        self._current = now
        self.choices: dict[str, Any] = {}
        self.keys: dict[str, str] = {}

    def ask_model(self) -> None:
        now = self._current
        provider = _choose("Model provider; local needs no key.", (LOCAL, *setup.PROVIDERS, COMPATIBLE), now.model)
        if provider == now.model != LOCAL:
            return
        base = model = None
        if provider == COMPATIBLE:
            provider = "openai"
            base = _ask("Its address, as in http://localhost:8080/v1")
            model = _ask("Model")
        elif provider != LOCAL:
            preset = setup.PROVIDERS[provider]
            base = preset.api_base and setup.server_address(provider, _ask("Its address", preset.api_base))
            model = _ask_served_model(provider, base) if base else _ask("Model", preset.main)
        self.choices |= setup.model_choices(provider, model, base)
        if variable := setup.key_variable(provider, base):
            self._ask_variable(variable)

    def ask_search(self) -> None:
        kept = ", ".join(self._current.sources) or "automatic"  # those whose keys are set, or else the keyless ones
        service = _choose("Search service; automatic works with no key.", ("automatic", *setup.SEARCH_VARIABLES), kept)
        if service != kept:
            self.choices["sources"] = [service] if service in setup.SEARCH_VARIABLES else None
        for variable in setup.SEARCH_VARIABLES.get(service, ()):
            self._ask_variable(variable)

    def ask_contact(self) -> None:
        terminal.print_stderr(
            "Wikipedia and some other sites may refuse a program that names no contact. They are sent yours."
        )
        prompt = f"Your email or web address [{self._current.contact or 'none'}]: "
        while (contact := terminal.read_answer(prompt)) not in ("", "none") and not _CONTACT.fullmatch(contact):
            terminal.print_stderr("Write an address such as name@example.org, or press Enter.")
        if contact != "none":
            self.keys[CONTACT_VARIABLE] = contact

    def ask_budget(self) -> None:
        if self.choices.get("model", self._current.model) == LOCAL:
            return
        now = f"{self._current.limits.fill(self._current.budget).usd:g}"
        while not re.fullmatch(r"\d+(\.\d+)?", usd := _ask("The most that one session may spend, in dollars", now)):
            terminal.print_stderr("Write a number, such as 2.50.")
        if usd != now:
            self.choices["budget"] = {"usd": float(usd)}

    def _ask_variable(self, name: str) -> None:
        prompt = f"{name} [{'as it is' if self._current.variable(name) else 'none'}]: "
        self.keys[name] = (
            getpass.getpass(prompt) if "KEY" in name and sys.stdin.isatty() else terminal.read_answer(prompt)
        )


def _ask_served_model(provider: str, address: str) -> str:
    preset = setup.PROVIDERS[provider]
    try:
        models = setup.served_models(provider, address)
    except ModelError as error:
        terminal.print_stderr(str(error))
        return _ask("Model", preset.main)
    if not models:
        terminal.print_stderr(f"{preset.label} has no model yet. Download one there.")
        return _ask("Model", preset.main)
    numbered = {str(number): name for number, name in enumerate(models, 1)}
    for number, name in numbered.items():
        terminal.print_stderr(f"{number}. {name}")
    while (answer := _ask("Model, by its number or name", models[0])).isdecimal() and answer not in numbered:
        terminal.print_stderr("That is not one of the numbers.")
    return numbered.get(answer, answer)


def _choose(question: str, answers: Collection[str], default: str) -> str:
    """Ask until the user picks one of the answers, of which the first letters are enough."""
    while True:
        answer = _ask(f"{question} ({', '.join(answers)})", default)
        if answer == default:
            return default
        start = re.sub(r"[ _-]", "", answer.lower()) or answer
        meant = [known for known in answers if known.startswith(start)]
        if len(meant) == 1:
            return meant[0]
        terminal.print_stderr("That is not one of the answers.")  # not repeated: it may be a key pasted too soon


def _ask(question: str, default: str = "") -> str:
    prompt = f"{question} [{default}]: " if default else f"{question}: "
    while not (answer := terminal.read_answer(prompt) or default):
        pass
    return answer


def configure_skills(parser: argparse.ArgumentParser) -> None:
    """Set up `searchos skills` and its verbs, which list, switch, approve and discard skills."""
    parser.add_argument("--json", action="store_true", help="as for `list`")
    parser.set_defaults(handler=_list_skills)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB")
    listing = verbs.add_parser("list", help="every skill, and whether it is on")
    listing.add_argument("--json", action="store_true", default=argparse.SUPPRESS)
    for verb, meaning in SWITCHES.items():
        switch = verbs.add_parser(verb, help=meaning)
        switch.add_argument("names", nargs="+", metavar="NAME", help="a name, or the start of several")
        switch.set_defaults(handler=_switch_skills)
    verbs.add_parser("all", help="turn every skill on").set_defaults(handler=_switch_skills, names=())
    for verb, meaning in (("approve", "put a staged skill to use"), ("discard", "delete a staged skill")):
        staged = verbs.add_parser(verb, help=meaning)
        staged.add_argument("name")
        staged.set_defaults(handler=_approve_skill if verb == "approve" else _discard_skill)


def _list_skills(args: argparse.Namespace) -> int:
    found = skills.catalogue(Settings.read())
    listed = (*found.entries, *found.staged)
    if args.json:
        fields = ("name", "kind", "description", "enabled", "origin", "path")
        terminal.print_json([{name: getattr(skill, name) for name in fields} for skill in listed])
    else:
        rows = (
            (skill.name, skill.kind, "on" if skill.enabled else "off", skill.origin, skill.description)
            for skill in listed
        )
        terminal.print_table(("Skill", "Kind", "State", "From", "Description"), rows)
    for skill in found.staged:
        terminal.print_stderr(
            f"{skill.name} is staged. Read it in {skill.path}, then `searchos skills approve` or `discard` it."
        )
    for warning in found.warnings:
        terminal.print_stderr(warning)
    return 0


def _switch_skills(args: argparse.Namespace) -> int:
    switches = skills.switch(Settings.read(), args.verb, args.names)
    for warning in setup.save({name: value or None for name, value in switches.items()}):
        terminal.print_stderr(warning)
    terminal.print_stderr(f"{skills.catalogue(Settings.read()).summary} Saved in {SETTINGS_FILE}.")
    return 0


def _approve_skill(args: argparse.Namespace) -> int:
    skill = skills.approve(Settings.read(), args.name)
    terminal.print_stderr(f"{skill.name} is approved, and now lies in {skill.path}.")
    return 0


def _discard_skill(args: argparse.Namespace) -> int:
    skills.discard(Settings.read(), args.name)
    terminal.print_stderr(f"{args.name} is deleted.")
    return 0


def configure_trust(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos trust`, which gives or revokes trust in this folder."""
    either = parser.add_mutually_exclusive_group()
    either.add_argument("-y", "--yes", action="store_true", help="show them, and trust them without asking")
    either.add_argument("--revoke", action="store_true", help="take back all trust in this folder")
    parser.set_defaults(handler=_handle_trust)


def _handle_trust(args: argparse.Namespace) -> int:
    if args.revoke:
        trust.revoke_trust()
        terminal.print_stderr(f"The settings in {Path.cwd()} are no longer trusted.")
        return 0
    layers = Settings.layers()
    if not (lines := trust.untrusted_entries(layers)):
        terminal.print_stderr(f"There are no untrusted settings in {Path.cwd()}.")
        return 0
    risks = trust.find_risks(layers, Settings.of(layers))
    effects = {(entry.file, entry.name): f"It {effect}." for entry, effect in risks}
    rows = ((line.file, line.name, _value_to_show(line), effects.get((line.file, line.name), "")) for line in lines)
    terminal.print_table(("File", "Setting", "Value", ""), rows)
    if not (args.yes or _user_agrees_to_trust()):
        terminal.print_stderr("Nothing was trusted.")
        return terminal.FAILED
    trust.grant_trust(layers, lines)  # those that were shown, even if the files have changed since
    terminal.print_stderr("These settings are now trusted in this folder. A line that changes needs trust again.")
    return 0


def _user_agrees_to_trust() -> bool:
    try:
        answer = terminal.read_answer("Let these settings use your keys and set your budget? [y/N]: ")
    except EOFError:
        raise BadInput("There was no answer, so nothing was trusted. Scripts can pass --yes.") from None
    return answer.lower() in ("y", "yes")


def _value_to_show(line: SettingEntry) -> str:
    """A line's value as the user is shown it.

    Settings and addresses are shown in full, so that a file cannot hide where it points. Any other value may be a key.
    """
    name = line.name.upper()
    setting = line.path[0] if line.path else name.removeprefix(PREFIX).partition("__")[0].lower()
    is_ours = line.path or name.startswith(PREFIX)
    may_be_key = setting in SECRETS if is_ours else not trust.ADDRESS_VARIABLE.fullmatch(name)
    if may_be_key and not line.template:
        return "(hidden)"
    text = json.dumps(line.template or line.value, ensure_ascii=False, default=str)
    return text if line.template else redact(text)
