"""`skills`: listing them, switching them, and approving those that the builder wrote."""

import argparse

from searchos_nb import skills
from searchos_nb.cli import terminal
from searchos_nb.session.setup import save
from searchos_nb.settings import SETTINGS_FILE, Settings

SWITCHES = {"only": "use only these", "on": "turn these on", "off": "turn these off"}


def add_commands(commands: terminal.Commands) -> None:
    parser = commands.add_parser("skills", help="list the skills, and turn them on or off")
    parser.add_argument("--json", action="store_true", help="as for `list`")
    parser.set_defaults(perform=_list)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB")
    listing = verbs.add_parser("list", help="every skill, and whether it is on")
    listing.add_argument("--json", action="store_true", default=argparse.SUPPRESS)
    for verb, meaning in SWITCHES.items():
        switch = verbs.add_parser(verb, help=meaning)
        switch.add_argument("names", nargs="+", metavar="NAME", help="a name, or the start of several")
        switch.set_defaults(perform=_switch)
    verbs.add_parser("all", help="turn every skill on").set_defaults(perform=_switch, names=())
    for verb, meaning in (("approve", "put a staged skill to use"), ("discard", "delete a staged skill")):
        staged = verbs.add_parser(verb, help=meaning)
        staged.add_argument("name")
        staged.set_defaults(perform=_approve if verb == "approve" else _discard)


def _list(options: argparse.Namespace) -> int:
    found = skills.catalogue(Settings.read())
    listed = (*found.entries, *found.staged)
    if options.json:
        fields = ("name", "kind", "description", "enabled", "origin", "path")
        terminal.print_json([{name: getattr(skill, name) for name in fields} for skill in listed])
    else:
        rows = ((s.name, s.kind, "on" if s.enabled else "off", s.origin, s.description) for s in listed)
        terminal.print_table(("Skill", "Kind", "State", "From", "Description"), rows)
    for skill in found.staged:
        terminal.say(
            f"{skill.name} is staged. Read it in {skill.path}, then `searchos skills approve` or `discard` it."
        )
    for warning in found.warnings:
        terminal.say(warning)
    return 0


def _switch(options: argparse.Namespace) -> int:
    switches = skills.switch(Settings.read(), options.verb, options.names)
    for warning in save({name: value or None for name, value in switches.items()}):
        terminal.say(warning)
    terminal.say(f"{skills.catalogue(Settings.read()).tally} Saved in {SETTINGS_FILE}.")
    return 0


def _approve(options: argparse.Namespace) -> int:
    skill = skills.approve(Settings.read(), options.name)
    terminal.say(f"{skill.name} is approved, and now lies in {skill.path}.")
    return 0


def _discard(options: argparse.Namespace) -> int:
    skills.discard(Settings.read(), options.name)
    terminal.say(f"{options.name} is deleted.")
    return 0
