"""The small widgets: the settings form, and the lists from which %searchos lets you pick a session or skills.

The form's keys come in a message and go to .env. They are never in the widget's state or an output.
"""

import threading
from collections.abc import Callable
from contextvars import Context
from itertools import groupby
from typing import Any

import ipywidgets as widgets  # type: ignore[import-untyped]
import traitlets
from anywidget import AnyWidget

from searchos_nb import skills
from searchos_nb.errors import BadInput, SearchOSError
from searchos_nb.notebook.workbench import STATIC, find_command, reply_to, widget_of
from searchos_nb.session import Session, history, setup
from searchos_nb.settings import CONTACT_VARIABLE, EFFORTS, ENV_FILE, LOCAL, SETTINGS_FILE, Settings

NO_SERVICE_NAMED = "auto"
KEEP_CURRENT = "kept"  # sources that the form cannot express: folders, URLs, or several services

Outcome = tuple[str, bool, str]


class SettingsForm(AnyWidget):
    """The widget that `settings_widget` gives."""

    _esm = STATIC / "settings.js"
    options = traitlets.Dict().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(options=_form_options(Settings.preview()))
        self.on_msg(self._receive)

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        def send_reply() -> None:
            self.send(reply_to(message, self._perform))

        # A test takes seconds, which the kernel should not spend waiting.
        threading.Thread(target=Context().run, args=(send_reply,), daemon=True).start()

    def _perform(self, name: str, args: dict[str, Any]) -> list[Outcome]:
        outcomes: list[Outcome] = find_command(_FormCommands(), name)(_changed_settings(**args["form"]), args["keys"])
        self.options = _form_options(Settings.preview())
        return outcomes


class _FormCommands:
    def test(self, choices: dict[str, Any], keys: dict[str, str]) -> list[Outcome]:
        return list(setup.check(setup.trial(choices, keys)))

    def save(self, choices: dict[str, Any], keys: dict[str, str]) -> list[Outcome]:
        warnings = setup.save(choices, keys)
        where = f"Choices are in {SETTINGS_FILE}" + (f", and keys in {ENV_FILE}" if any(keys.values()) else "")
        notes = [("Note", False, warning) for warning in warnings]
        return [("Saved", True, f"{where}. They hold from the next session."), *notes]


def _changed_settings(provider: str, model: str, api_base: str, service: str, effort: str, usd: str) -> dict[str, Any]:
    """The settings that the user changed in the form.

    Only these are saved, since saving trusts them, and a model left as it was keeps its own fast model.
    """
    now = _form_values(Settings.preview())
    choices: dict[str, Any] = {} if effort == now["effort"] else {"effort": effort}
    if (provider, model, api_base) != (now["provider"], now["model"], now["apiBase"]):
        choices |= setup.model_choices(provider, model, api_base.strip() or None)
    if service != now["service"]:
        choices["sources"] = None if service == NO_SERVICE_NAMED else [service]
    try:
        amount = float(usd) if usd else None
    except ValueError:
        raise BadInput(f"{usd!r} is not an amount.") from None
    return choices if amount == now["usd"] else choices | {"budget": {"usd": amount}}


def _form_values(settings: Settings) -> dict[str, Any]:
    """The settings as the form's fields show them."""
    prefix = settings.model.partition("/")[0]
    sources = settings.sources
    providers = {preset.main.partition("/")[0]: name for name, preset in setup.PROVIDERS.items()} | {LOCAL: LOCAL}
    if len(sources) == 1 and sources[0] in setup.SEARCH_VARIABLES:
        service = sources[0]
    else:
        service = KEEP_CURRENT if sources else NO_SERVICE_NAMED
    return {
        "provider": providers.get(prefix, KEEP_CURRENT),
        "model": settings.model if prefix in providers and prefix != LOCAL else "",
        "apiBase": _address_to_show(settings.api_base) if prefix in providers and prefix != LOCAL else "",
        "service": service,
        "effort": settings.effort,
        "usd": settings.budget.usd,
    }


def _address_to_show(address: str | None) -> str:
    """An address for the form, or "" if it has a login or a query, which may hold a key."""
    return address if address and "@" not in address and "?" not in address else ""


def _form_options(settings: Settings) -> dict[str, Any]:
    """All that the form needs: its menus, its current values, and the names of the keys that are set."""
    current = _form_values(settings)
    providers = [
        _menu_item(LOCAL, "None: the embedded reader, which needs no key"),
        *map(_provider_item, setup.PROVIDERS),
    ]
    services = [_menu_item(NO_SERVICE_NAMED, "Automatic: those with a key, or else the keyless ones")]
    services += [_menu_item(name, name, *variables) for name, variables in setup.SEARCH_VARIABLES.items()]
    if current["provider"] == KEEP_CURRENT:
        providers.append(_menu_item(KEEP_CURRENT, settings.model))
    if current["service"] == KEEP_CURRENT:
        services.append(_menu_item(KEEP_CURRENT, "The sources in the settings"))
    for service in services:  # Wikipedia wants it, whichever service found the page
        service["variables"].append(CONTACT_VARIABLE)
    names = {name for choice in providers + services for name in choice["variables"] + choice["endpointVariables"]}
    return {
        "providers": providers,
        "services": services,
        "efforts": {name: effort.usd for name, effort in EFFORTS.items()},
        "current": current,
        "known": sorted(filter(settings.variable, names)),
        "cost": setup.CHECK_COST,
    }


def _menu_item(name: str, label: str, *variables: str | None) -> dict[str, Any]:
    return {"name": name, "label": label, "variables": list(filter(None, variables)), "endpointVariables": []}


def _provider_item(name: str) -> dict[str, Any]:
    preset = setup.PROVIDERS[name]
    return _menu_item(name, preset.label, setup.key_variable(name)) | {
        "model": preset.main,
        "apiBase": preset.api_base or "",
        "endpointVariables": list(filter(None, [setup.key_variable(name, api_base="another server")])),
    }


def session_picker(resume: Callable[[str], Session]) -> widgets.Widget:
    """A menu of the stored sessions, with a button that opens one."""
    sessions = history()
    if sessions.empty:
        raise BadInput("There is no stored session in this workspace.")
    choices = [
        ("{question:.90} ({status}, {id})".format_map(line.to_dict()), line["id"]) for _, line in sessions.iterrows()
    ]
    menu = widgets.Dropdown(options=choices, layout={"width": "80%"})
    button = widgets.Button(description="Open")
    box = widgets.VBox([widgets.HBox([menu, button])])

    def open_it(_: object) -> None:
        try:
            box.children = box.children[0], widget_of(resume(menu.value), "all")
        except SearchOSError as error:
            box.children = box.children[0], widgets.Label(str(error))

    button.on_click(open_it)
    return box


def skill_picker(switch: Callable[[str, str], object]) -> widgets.Widget:
    """A check box for each skill, in a tab for each kind."""

    def checkbox(skill: skills.Skill) -> widgets.Widget:
        box = widgets.Checkbox(skill.enabled, description=skill.name, tooltip=skill.description, indent=False)
        box.observe(lambda change: switch("on" if change.new else "off", skill.name), "value")
        return box

    entries = sorted(skills.catalogue(Settings.read()).entries, key=lambda skill: skill.kind)
    groups = {kind: list(map(checkbox, group)) for kind, group in groupby(entries, lambda skill: skill.kind)}
    pages = [widgets.Box(boxes, layout={"flex_flow": "row wrap"}) for boxes in groups.values()]
    tabs = widgets.Tab(pages)
    for place, kind in enumerate(groups):
        tabs.set_title(place, kind.capitalize())  # Colab's ipywidgets has no `titles`
    return tabs
