"""Choices go to searchos.toml, which can be shared, and keys to .env, which only its owner can read."""

import re
from collections.abc import Mapping, MutableMapping
from typing import Any

from dotenv import set_key
from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from searchos_nb.errors import BadInput, StorageError
from searchos_nb.models import PRESETS
from searchos_nb.settings import ENV_FILE, LOCAL, SECRETS, SETTINGS_FILE, Settings
from searchos_nb.web import check_sources

ENDPOINT_KEY = "SEARCHOS_API_KEY"
SEARCH_VARIABLES = {
    "serper": ("SERPER_API_KEY",),
    "tavily": ("TAVILY_API_KEY",),
    "brave": ("BRAVE_API_KEY",),
    "exa": ("EXA_API_KEY",),
    "searxng": ("SEARXNG_URL",),
    "ragflow": ("RAGFLOW_URL", "RAGFLOW_API_KEY", "RAGFLOW_DATASET_IDS"),
}


def model_choices(provider: str, model: str | None = None, api_base: str | None = None) -> dict[str, str | None]:
    """The settings for a name in PRESETS or "local". They also clear what the previous provider had set."""
    if provider == LOCAL:
        return {"model": LOCAL, "fast_model": None, "api_base": None}
    if provider not in PRESETS:
        raise BadInput(f"There is no provider {provider!r}. Choose from {', '.join([LOCAL, *PRESETS])}.")
    preset = PRESETS[provider]
    name, prefix = (model or "").strip() or preset.main, preset.main.partition("/")[0]
    if not name.startswith(f"{prefix}/"):
        name = f"{prefix}/{name}"
    has_fast = preset.key_variable and not api_base  # a server of one's own need not have the preset's fast model
    return {"model": name, "fast_model": preset.fast if has_fast else None, "api_base": api_base or preset.api_base}


def key_variable(provider: str, api_base: str | None = None) -> str | None:
    """Where the provider's key is kept. None if it needs none."""
    if provider == "openai" and api_base:  # any compatible server, which must not be sent OpenAI's own key
        return ENDPOINT_KEY
    return PRESETS[provider].key_variable if provider in PRESETS else None


def trial(choices: Mapping[str, Any], keys: Mapping[str, str] | None = None) -> Settings:
    """The settings with these choices and keys, which are not saved. A choice of None means the default."""
    if secret := sorted(choices.keys() & SECRETS):
        raise BadInput(f"{secret[0]} is a secret, so it does not belong in {SETTINGS_FILE}. Set it in {ENV_FILE}.")
    secrets = {name: SecretStr(text) for name, text in _tidy(keys).items()}
    now, chosen = Settings.read(), Settings.read(**choices, api_key=secrets.get(ENDPOINT_KEY))
    defaults = {name: Settings.model_fields[name].default for name, value in choices.items() if value is None}
    chosen = chosen.model_copy(update={**defaults, "variables": {**chosen.variables, **secrets}})
    moved = chosen.model != LOCAL and _destination(chosen) != _destination(now)
    if moved and now.api_key and ENDPOINT_KEY not in secrets:
        raise BadInput(f"{ENDPOINT_KEY} was set for another server, and {chosen.model} would be sent it. Remove it.")
    check_sources(chosen)
    return chosen


def save(choices: Mapping[str, Any], keys: Mapping[str, str] | None = None) -> list[str]:
    """Keep the choices and keys for later sessions, and all else in the two files as it is. Returns warnings."""
    import tomlkit

    wanted, keys = trial(choices, keys), _tidy(keys)
    try:
        if keys:
            ENV_FILE.touch(mode=0o600)
            ENV_FILE.chmod(0o600)
        for name, text in keys.items():
            set_key(ENV_FILE.resolve(), name, text)
        if choices:
            document = tomlkit.parse(SETTINGS_FILE.read_bytes() if SETTINGS_FILE.exists() else "")
            _merge(document, to_jsonable_python(dict(choices)))
            SETTINGS_FILE.write_bytes(document.as_string().encode())
    except OSError as error:
        raise StorageError(f"Could not write {error.filename or 'the settings'}: {error.strerror}.") from error

    now = Settings.read()
    overridden = [f"SEARCHOS_{name.upper()}" for name in choices if getattr(now, name) != getattr(wanted, name)]
    overridden += [name for name, text in keys.items() if now.variable(name) != text]
    return [f"The variable {name} overrides what was saved. Unset it." for name in overridden]


def _tidy(keys: Mapping[str, str] | None) -> dict[str, str]:
    """A key left blank stays as it is."""
    given = {name: text.strip() for name, text in (keys or {}).items() if text.strip()}
    for name, text in given.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise BadInput("A key is kept under a variable's name, such as SERPER_API_KEY.")
        if not (text.isascii() and text.isprintable()) or "${" in text:
            raise BadInput(f"The value for {name} holds a character that no key has. Paste it again.")
    return given


def _destination(settings: Settings) -> str:
    return settings.api_base or settings.model.partition("/")[0]


def _merge(table: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for name, value in changes.items():
        if value is None:
            table.pop(name, None)
        elif isinstance(value, Mapping):
            table.setdefault(name, {})
            _merge(table[name], value)
        else:
            table[name] = value
