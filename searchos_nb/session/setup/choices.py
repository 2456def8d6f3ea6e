"""Tries and saves the user's choices of model, search service and budget.

Choices go to searchos.toml, which can be shared, and keys to .env, which only its owner can read.
"""

import re
import subprocess
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import httpx
from dotenv import set_key
from pydantic import TypeAdapter

from searchos_nb.errors import BadInput, ModelError, StorageError, Untrusted
from searchos_nb.llm import PRESETS
from searchos_nb.llm.providers import ProviderPreset
from searchos_nb.settings import AUTOMATIC, ENV_FILE, LOCAL, SECRETS, SETTINGS_FILE, Settings
from searchos_nb.settings.keys import redact
from searchos_nb.settings.layers import SettingLayers, entries_of, variable_name
from searchos_nb.settings.trust import grant_trust, require_trust
from searchos_nb.web import check_sources, host_of
from searchos_nb.web.urls import is_private_host

ENDPOINT_KEY = "SEARCHOS_API_KEY"
SEARCH_VARIABLES = {
    "serper": ("SERPER_API_KEY",),
    "tavily": ("TAVILY_API_KEY",),
    "brave": ("BRAVE_API_KEY",),
    "exa": ("EXA_API_KEY",),
    "searxng": ("SEARXNG_URL",),
    "ragflow": ("RAGFLOW_URL", "RAGFLOW_API_KEY", "RAGFLOW_DATASET_IDS"),
}

TIMEOUT = 5  # seconds

_EXAMPLE = "lm_studio/qwen/qwen3-8b"
PROVIDERS = {**PRESETS, "lmstudio": ProviderPreset("LM Studio", None, _EXAMPLE, _EXAMPLE, "http://localhost:1234/v1")}


def model_choices(provider: str, model: str | None = None, api_base: str | None = None) -> dict[str, str | None]:
    """The settings for a name in PROVIDERS or "local". They also clear what the previous provider had set."""
    if provider == LOCAL:
        return {"model": LOCAL, "fast_model": None, "api_base": None}
    if provider not in PROVIDERS:
        raise BadInput(f"There is no provider {provider!r}. Choose from {', '.join([LOCAL, *PROVIDERS])}.")
    preset = PROVIDERS[provider]
    name = (model or "").strip() or preset.main
    prefix = preset.main.partition("/")[0]
    if not name.startswith(f"{prefix}/"):
        name = f"{prefix}/{name}"
    has_fast = preset.key_variable and not api_base  # a server of one's own need not have the preset's fast model
    return {"model": name, "fast_model": preset.fast if has_fast else None, "api_base": api_base or preset.api_base}


def key_variable(provider: str, api_base: str | None = None) -> str | None:
    """The name of the variable for a provider's key. None if it needs no key."""
    if provider == "openai" and api_base:  # any compatible server, which must not be sent OpenAI's own key
        return ENDPOINT_KEY
    return PROVIDERS[provider].key_variable if provider in PROVIDERS else None


def trial(choices: Mapping[str, Any], keys: Mapping[str, str] | None = None) -> Settings:
    """The settings with these choices and keys, which are not saved. A choice of None means the default."""
    layers, chosen = _with_choices(choices, _tidy(keys))
    require_trust(layers, chosen)
    return chosen


def save(choices: Mapping[str, Any], keys: Mapping[str, str] | None = None) -> list[str]:
    """Keep the choices and keys for later sessions, and all else in the two files as it is. Returns warnings.

    What is written here is trusted. The other lines of the files are no more trusted than they were.
    """
    import tomlkit

    keys = _tidy(keys)
    _, wanted = _with_choices(choices, keys)
    try:
        if keys:
            _protect_env_file()
        for name, text in keys.items():
            set_key(ENV_FILE.resolve(), name, text)
        if choices:
            document = tomlkit.parse(SETTINGS_FILE.read_text("utf-8-sig") if SETTINGS_FILE.exists() else "")
            _merge(document, TypeAdapter(dict[str, Any]).dump_python(dict(choices), mode="json"))
            SETTINGS_FILE.write_text(document.as_string(), "utf-8")
    except OSError as error:
        raise StorageError(f"Could not write {error.filename or 'the settings'}: {error.strerror}.") from error

    layers = SettingLayers.read({})
    written = {(SETTINGS_FILE, entry.name) for entry in entries_of(dict(choices))} | {(ENV_FILE, key) for key in keys}
    grant_trust(layers, [entry for entry in layers.from_files if (entry.file, entry.name) in written])

    now = Settings.of(layers)
    overridden = [variable_name(name) for name in choices if getattr(now, name) != getattr(wanted, name)]
    overridden += [name for name, text in keys.items() if now.variable(name) != text]
    warnings = [f"The variable {name} overrides what was saved. Unset it." for name in overridden]
    try:
        require_trust(layers, now)
    except Untrusted as error:
        warnings.append(str(error))
    return warnings


def _with_choices(choices: Mapping[str, Any], keys: Mapping[str, str]) -> tuple[SettingLayers, Settings]:
    if secret := sorted(choices.keys() & SECRETS):
        raise BadInput(f"{secret[0]} is a secret, so it does not belong in {SETTINGS_FILE}. Set it in {ENV_FILE}.")
    defaults = {name: field.default for name, field in Settings.model_fields.items()} | {"sources": AUTOMATIC}
    layers = SettingLayers.read(
        {name: defaults.get(name) if value is None else value for name, value in choices.items()}, keys
    )
    now = Settings.preview()
    chosen = Settings.of(layers)
    moved = chosen.has_model and _destination(chosen) != _destination(now)
    if moved and now.api_key and ENDPOINT_KEY not in keys:
        raise BadInput(f"{ENDPOINT_KEY} was set for another server, and {chosen.model} would be sent it. Remove it.")
    check_sources(chosen)
    return layers, chosen


def _protect_env_file() -> None:
    """Hide .env from git and from other users, before any key is in it."""
    if _is_tracked(ENV_FILE.resolve()):
        raise BadInput(f"Git tracks {ENV_FILE}, so it would commit the key. Run `git rm --cached {ENV_FILE}` first.")
    ignored = Path(".gitignore")
    rules = ignored.read_bytes() if ignored.exists() else b""
    ours = [rule for rule in rules.splitlines() if rule.lstrip(b"!/") == ENV_FILE.name.encode()]
    if not ours or ours[-1].startswith(b"!"):
        with ignored.open("a", encoding="utf-8") as file:
            file.write(f"\n{ENV_FILE}\n" if rules and not rules.endswith(b"\n") else f"{ENV_FILE}\n")
    ENV_FILE.touch(mode=0o600)
    ENV_FILE.chmod(0o600)


def _is_tracked(path: Path) -> bool:
    # The folder may be a stranger's, and git runs any program that a repository names as its monitor.
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "--error-unmatch", "--", path.name]
    try:
        return subprocess.run(command, cwd=path.parent, capture_output=True, check=False).returncode == 0
    except FileNotFoundError:  # there is no git
        return False


def _tidy(keys: Mapping[str, str] | None) -> dict[str, str]:
    """Strip and check the keys that were typed. Blank ones are left out, so that what is stored stays."""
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


def server_address(provider: str, typed: str) -> str:
    """Turn the address that a local model server shows into the one that litellm needs."""
    address = (typed if "://" in typed else f"http://{typed}").rstrip("/")
    if provider == "ollama":
        return address.removesuffix("/v1").removesuffix("/api")
    return address if "/" in address.partition("://")[2] else f"{address}/v1"


def served_models(provider: str, address: str) -> list[str]:
    """Ask the server at this address for its models, other than those that only embed. Raises ModelError."""
    path, entries, field = ("/api/tags", "models", "name") if provider == "ollama" else ("/models", "data", "id")
    server = f"{PROVIDERS[provider].label} at {redact(address)}"
    try:
        reply = httpx.get(address + path, timeout=TIMEOUT, trust_env=not is_private_host(host_of(address)))
        names = [str(entry[field]) for entry in reply.raise_for_status().json()[entries] or ()]
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise ModelError(f"{server} does not answer ({error}). Start its server, or check the address.") from None
    except (httpx.HTTPError, ValueError, LookupError, TypeError):
        raise ModelError(f"{server} gave no list of models. Check the address.", "bad_reply") from None
    return [name for name in names if "embed" not in name.lower()]
