"""The commands of %searchos, tab completion, and which session a magic means when it names none."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any
from weakref import WeakSet

from IPython.core.error import TryNext

from searchos_nb import skills
from searchos_nb.errors import BadInput
from searchos_nb.llm import PRESETS
from searchos_nb.notebook import magic_options, settings_widget
from searchos_nb.session import Session, history, load
from searchos_nb.settings import EFFORTS, ENV_FILE, LOCAL, SECRETS, Settings
from searchos_nb.settings.layers import variable_name
from searchos_nb.web import check_sources, list_engines

COMMANDS = ("new", "resume", "history", "effort", "model", "search", "config", "skill", "verbose", "stop", "help")
SETTINGS = tuple(name for name in Settings.model_fields if name not in SECRETS)
SKILL_VERBS = ("list", "only", "on", "off", "all", "approve", "discard")


class CurrentSession:
    """The session that a magic last began or resumed, or that was last given a name in Python."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables
        self._session: Session | None = None
        self._seen: WeakSet[Session] = WeakSet()

    def set(self, session: Session | None) -> None:
        self.notice_new_variables()
        self._session = session
        if session is not None:
            self._seen.add(session)

    def get(self, name: str | None = None) -> Session:
        """The session in the variable of that name or, with no name, the current one."""
        if name:
            if not isinstance(session := self._variables.get(name.removeprefix("$")), Session):
                raise BadInput(f"The variable {name} holds no session.")
            return session
        self.notice_new_variables()
        if self._session is None:
            raise BadInput("There is no session yet. Start one with %research, or open one with %searchos resume.")
        return self._session

    def notice_new_variables(self) -> None:
        """Make a session current if it has been given a name in Python since the last look."""
        for name, value in list(self._variables.items()):
            if isinstance(value, Session) and value not in self._seen and not name.startswith("_"):
                self._seen.add(value)
                if not value.read_only:  # a view of the past cannot be steered
                    self._session = value


class Subcommands:
    """The commands of %searchos. Each docstring is its help: the arguments, two spaces, and what it does."""

    def __init__(self, current: CurrentSession) -> None:
        self._current = current

    def run(self, line: str) -> Any:
        name, _, rest = line.strip().partition(" ")
        name = name or "help"
        if name not in COMMANDS:
            raise BadInput(f"There is no command {name!r}. The commands are {', '.join(COMMANDS)}.")
        command = getattr(self, name)
        rest = rest.strip()
        if rest and not inspect.signature(command).parameters:
            raise BadInput(f"%searchos {name} takes no arguments.")
        return command(rest) if rest else command()

    def new(self) -> None:
        """Leave the current session, so that %steer, %ask and %wait no longer mean it"""
        self._current.set(None)

    def resume(self, session_id: str = "") -> Any:
        """[id]  Open a stored session and carry on if it was cut off; with no id, choose from a list"""
        if not session_id:
            from searchos_nb.notebook.forms import session_picker

            return session_picker(self.resume)
        session = load(session_id)
        with session.read() as state:
            cut_off = state.cut_off
        self._current.set(session)
        return session.resume() if cut_off and not session.read_only else session

    def history(self) -> Any:
        """List the stored sessions"""
        return history()

    def effort(self, level: str = "") -> None:
        """[low|medium|high|max]  Show or set the limits on turns, searches, time and spending"""
        settings = _change_settings({"effort": level} if level else {})
        limits = settings.limits
        print(
            f"Effort is {settings.effort}: {limits.turns} turns, {limits.searches} searches an agent,"
            f" {limits.seconds / 60:g} minutes and ${limits.usd:g}."
        )

    def model(self, name: str = "") -> Any:
        """[name|local]  Set the model; with no name, open the settings form"""
        if not name:
            return settings_widget()
        # The fast model belongs to the provider that is being left.
        same_provider = name.partition("/")[0] == Settings.read().model.partition("/")[0]
        changes = {"model": name}
        if Settings.read().fast_model and not same_provider:
            changes["fast_model"] = name
        settings = _change_settings(changes)
        return print(f"The model is {settings.model}.")

    def search(self, sources: str = "") -> None:
        """[auto|sources]  Show or set the search services, folders and URLs"""
        named = [] if sources == "auto" else magic_options.parse_list(sources)
        settings = _change_settings({"sources": named} if sources else {})
        in_use = settings.sources or [engine.name for engine in list_engines(settings) if engine.in_use]
        print(f"Searching {settings.redact(', '.join(in_use))}.")

    def config(self, line: str = "") -> Any:
        """[name [value]]  Show or set any setting; with no name, open the settings form"""
        if not line:
            return settings_widget()
        name, _, value = line.partition(" ")
        path = name.split(".")
        if path[0] in SECRETS:
            raise BadInput(f"A key typed here would be saved in the notebook. Use %searchos config, or {ENV_FILE}.")
        _setting_at(Settings.read().model_dump(mode="json"), path)  # refuses an unknown name before it is set
        settings = _change_settings({name: value.strip()} if value else {})
        return print(settings.redact(f"{name} = {_setting_at(settings.model_dump(mode='json'), path)!r}"))

    def skill(self, line: str = "") -> Any:
        """[list|only|on|off|all|approve|discard] [names]  List or switch skills; with no verb, tick them in a list"""
        if not line:
            from searchos_nb.notebook.forms import skill_picker

            return skill_picker(lambda verb, name: _change_settings(skills.switch(Settings.read(), verb, [name])))
        verb, *names = line.replace(",", " ").split()
        if verb not in SKILL_VERBS:
            raise BadInput(f"%searchos skill takes {', '.join(SKILL_VERBS)}, not {verb!r}.")
        if verb in ("approve", "discard"):
            action = skills.approve if verb == "approve" else skills.discard
            for name in names:
                action(Settings.read(), name)
        elif verb != "list":
            _change_settings(skills.switch(Settings.read(), verb, names))
        return _print_skills(list_all=verb == "list")

    def verbose(self, switch: str = "") -> None:
        """[on|off]  List each step in the Agents tab, or only the current one"""
        from searchos_nb.notebook.workbench import set_detailed

        if switch not in ("", "on", "off"):
            raise BadInput("%searchos verbose takes on or off.")
        detailed = set_detailed(switch == "on" if switch else None)
        print("The Agents tab is", "detailed." if detailed else "brief.")

    def stop(self, name: str = "") -> None:
        """[s]  Stop the session and keep what it has found"""
        print(self._current.get(name).stop().stop_reason)

    def help(self) -> None:
        """Show this list"""
        for name in COMMANDS:
            arguments, _, purpose = getattr(self, name).__doc__.rpartition("  ")
            print(f"%searchos {name} {arguments}".strip(), f"    {purpose}", sep="\n")
        print("\nA setting holds for the sessions that this kernel starts from now on. The form saves them for good.")
        print("See also %research?, %steer?, %ask?, %wait? and %brief?")


def _change_settings(changes: Mapping[str, Any]) -> Settings:
    """Change settings for this kernel, through variables so that the Python API obeys too. A refusal changes none."""
    variables = {variable_name(name): _as_variable(value) for name, value in changes.items()}
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        settings = Settings.read()
        if "sources" in changes:
            check_sources(settings)
    except BadInput:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
        raise
    return settings


def _as_variable(value: object) -> str:
    """A setting's value as a variable's text. An empty variable counts as unset, so an empty list is a comma."""
    if isinstance(value, list | tuple):
        return ",".join(value) or ","
    return str(value)


def _setting_at(settings: Any, path: list[str]) -> Any:
    for name in path:
        if not isinstance(settings, dict) or name not in settings:
            raise BadInput(f"There is no setting {'.'.join(path)!r}. The settings are {', '.join(SETTINGS)}.")
        settings = settings[name]
    return settings


def _print_skills(*, list_all: bool) -> None:
    catalogue = skills.catalogue(Settings.read())
    if list_all:
        for skill in catalogue.entries:
            print(f"{'on ' if skill.enabled else 'off'}  {skill.kind:<12}  {skill.name}")
    for skill in catalogue.staged:
        print(f"{skill.name} waits for approval: read {skill.path}, then %searchos skill approve {skill.name}")
    print(catalogue.summary, *catalogue.warnings, sep="\n")


def complete_searchos(_shell: object, event: Any) -> list[str]:
    """Complete a line of %searchos."""
    return list(_completions(_earlier_words(event)[1:]))


def complete_options(_shell: object, event: Any) -> list[str]:
    """Complete an option of %research, or its value."""
    if event.symbol.startswith("-"):
        return [f"--{name}" for name in magic_options.RESEARCH]
    if (last := _earlier_words(event)[-1]).startswith("--"):
        return list(_completions([last.removeprefix("--")]))
    raise TryNext


def _earlier_words(event: Any) -> list[str]:
    typed: str = event.text_until_cursor
    return typed.split() if typed.endswith(" ") else typed.split()[:-1] or [""]


def _completions(words: list[str]) -> Iterable[str]:
    match words:
        case []:
            return COMMANDS
        case ["effort"]:
            return EFFORTS
        case ["model"]:
            return [LOCAL, *(preset.main for preset in PRESETS.values())]
        case ["search" | "sources"]:
            return [
                *(["auto"] if words == ["search"] else []),
                *(engine.name for engine in list_engines(Settings.read())),
            ]
        case ["resume"]:
            return map(str, history()["id"])
        case ["config"]:
            return SETTINGS
        case ["verbose"]:
            return "on", "off"
        case ["skill"]:
            return SKILL_VERBS
        case ["skill", *_]:
            return (skill.name for skill in skills.catalogue(Settings.read()).entries)
    return ()
