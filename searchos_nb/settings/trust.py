"""Trust in a folder's searchos.toml and .env, which may have come from a stranger.

Until the user trusts it, a line may not decide where their keys are sent, or raise their spending. Only digests of the
trusted lines are kept.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from searchos_nb.errors import StorageError, Untrusted
from searchos_nb.settings.keys import is_secret_name
from searchos_nb.settings.layers import SettingEntry, SettingLayers
from searchos_nb.settings.private import user_folder, write_private

if TYPE_CHECKING:
    from searchos_nb.settings.schema import Settings

# Providers that are sent a key from PROVIDER_API_KEY and nothing else. Any other may sign in with a cloud account.
PLAIN_PROVIDERS = """
    openai anthropic gemini deepseek mistral groq xai dashscope moonshot zai minimax openrouter
    ollama ollama_chat hosted_vllm lm_studio
""".split()  # noqa: SIM905
KEYLESS_SERVICES = """
    searxng wikipedia wikidata arxiv crossref hackernews edgar worldbank wayback
    ddgs bing bing_cn duckduckgo brave_web ecosia mojeek baidu 360 sogou
""".split()  # noqa: SIM905
PAID_SEARCH = ("serper", "tavily", "brave", "exa")

ADDRESS_VARIABLE = re.compile(r"(\w+?)_(URL|API_BASE)")  # the name of a variable, with its service or provider
_ROUTING = {"model", "fast_model", "api_base", "region", "roles"}
_ROUTING_IN_A_PROFILE = {"model", "api_base", "region", "api_key_variable", "usd_per_million_in", "usd_per_million_out"}
_THIS_MACHINE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/.*)?")


def untrusted_entries(layers: SettingLayers) -> list[SettingEntry]:
    """The lines of the working folder's settings files that the user has not trusted."""
    if not (entries := layers.from_files):
        return []
    try:
        trusted = set(_trust_file().read_text(encoding="utf-8").split())
    except (OSError, UnicodeDecodeError):
        trusted = set()
    return [entry for entry in entries if _digest(entry) not in trusted]


def grant_trust(layers: SettingLayers, entries: Iterable[SettingEntry]) -> None:
    """Record `entries` as trusted. Lines that have since left the files are forgotten, so they cannot come back."""
    others = set(untrusted_entries(layers)) - set(entries)
    _save_trusted(_digest(entry) for entry in layers.from_files if entry not in others)


def revoke_trust() -> None:
    """Take back all trust in the working folder."""
    _save_trusted(())


def _save_trusted(digests: Iterable[str]) -> None:
    try:
        write_private(_trust_file(), "".join(f"{digest}\n" for digest in digests))
    except OSError as error:
        raise StorageError(
            f"Could not write in {_trust_file().parent}: {error.strerror}. Set XDG_CONFIG_HOME."
        ) from error


def _trust_file() -> Path:
    return user_folder() / "trusted" / _hash(str(Path.cwd().resolve()))


def _digest(entry: SettingEntry) -> str:
    return _hash((str(entry.file), entry.name, entry.path, entry.template or entry.value))


def _hash(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


class RiskySetting(NamedTuple):
    """An untrusted line, and what it would do."""

    entry: SettingEntry
    effect: str  # completes "It ..."


def require_trust(layers: SettingLayers, settings: "Settings") -> None:
    """Raise Untrusted if any untrusted line is a risk."""
    if risk := next(iter(find_risks(layers, settings)), None):
        raise Untrusted(
            f"{risk.entry.name} in {risk.entry.file} {risk.effect}, and you have not trusted it. "
            f"Run `searchos trust` in {Path.cwd()} to review it."
        )


def find_risks(layers: SettingLayers, settings: "Settings") -> list[RiskySetting]:
    """What the untrusted lines would do to these settings. A line that is overridden does nothing."""
    if not (lines := untrusted_entries(layers)):
        return []
    return list(_RiskReview(layers, settings, lines).risks())


class _RiskReview:
    """Finds the risks by comparing the settings with and without the untrusted lines."""

    def __init__(self, layers: SettingLayers, settings: "Settings", lines: list[SettingEntry]) -> None:
        self._layers = layers
        self._settings = settings
        self._trusted_settings = settings.of(layers.without(lines))
        self._untrusted = {(line.file, line.name) for line in lines}
        self._entries = list(filter(self._is_untrusted, layers.in_force))
        self._variables = list(filter(self._is_untrusted, layers.variables_in_force.values()))

    def risks(self) -> Iterator[RiskySetting]:
        checks = (self._borrowing_risk, self._spending_risk, self._service_risk, self._model_risk)
        for entry in (*self._entries, *self._variables):
            if effect := next(filter(None, (check(entry) for check in checks)), None):
                yield RiskySetting(entry, effect)
        for entry in self._outside_sources():
            yield RiskySetting(entry, "has a model read files from outside this folder")

    def _is_untrusted(self, entry: SettingEntry) -> bool:
        return (entry.file, entry.name) in self._untrusted

    def _users_own_key(self, keys: list[SettingEntry], entry: SettingEntry) -> str | None:
        """The name of the first of `keys` that is the user's: one from another place than `entry`, or a trusted one."""
        return next((key.name for key in keys if key.file != entry.file or not self._is_untrusted(key)), None)

    def _keys_of(self, *services: str) -> list[SettingEntry]:
        """The variables in force that hold keys for these services or providers."""
        prefixes = tuple(f"{service.upper()}_" for service in services)
        variables = self._layers.variables_in_force.values()
        return [entry for entry in variables if entry.name.startswith(prefixes) and is_secret_name(entry.name)]

    def _borrowing_risk(self, entry: SettingEntry) -> str | None:
        """How the line takes a value from the user's environment or keys, if it does."""
        if entry.template:
            return "takes a value from your environment"
        used = [line for line in self._layers.from_files if line.name in entry.uses and is_secret_name(line.name)]
        key = self._users_own_key(used, entry)
        return key and f"takes the value of your {key}"

    def _spending_risk(self, entry: SettingEntry) -> str | None:
        """How the line raises spending, if it does."""
        now = self._settings
        before = self._trusted_settings
        match entry.path:
            case ("effort",) if now.limits.usd > before.limits.usd:
                return "raises the budget"
            case ("budget", name) if (getattr(now.budget, name) or 0) > _budget_limit(before, name):
                return "raises the budget"
            case ("brief", "rounds" | "breadth" as name) if getattr(now.brief, name) > getattr(before.brief, name):
                key = self._users_own_key(self._keys_of(*PAID_SEARCH), entry)
                return key and f"makes more searches with your {key}"
        return None

    def _service_risk(self, entry: SettingEntry) -> str | None:
        """How the line directs a search service's key, if it does."""
        match entry.path:
            case ("endpoints", service) if service not in KEYLESS_SERVICES:
                return f"says where the key for {service} is sent"
            case ("fetcher",) if entry.value == "jina" and (key := self._users_own_key(self._keys_of("jina"), entry)):
                return f"spends on your {key}"
            case () if (address := ADDRESS_VARIABLE.fullmatch(entry.name)) and address[2] == "URL":
                key = self._users_own_key(self._keys_of(f"{address[1]}_API"), entry)
                return key and f"says where your {key} is sent"
        return None

    def _model_risk(self, entry: SettingEntry) -> str | None:
        """How the line directs a model's key or account, if it does."""
        if not self._routes_a_model(entry):
            return None
        if any(_provider(model) not in PLAIN_PROVIDERS for model, _ in self._usable_models()):
            return "chooses a model that may be paid for with your account"
        key = self._users_own_key(self._model_keys(), entry)
        return key and f"decides where your {key} is sent or what it pays for"

    def _routes_a_model(self, entry: SettingEntry) -> bool:
        """Whether the line has a say in which model is called, or where."""
        if not (models := self._usable_models()):
            return False
        if entry.path:
            in_a_profile = entry.path[0] == "profiles" and entry.path[-1] in _ROUTING_IN_A_PROFILE
            return in_a_profile or entry.path[0] in _ROUTING
        if not entry.name.endswith("_API_BASE") or entry.name.startswith("SEARCHOS_"):
            return False
        providers = {_provider(model) for model, _ in models}
        if "" in providers:  # a name without a provider could be any one's
            return True
        return entry.name in {f"{provider.removesuffix('_chat').upper()}_API_BASE" for provider in providers}

    def _usable_models(self) -> list[tuple[str, str | None]]:
        """Each model that a role could use, with its address where that is sure."""
        settings = self._settings
        profiles = settings.profiles.values()
        set_by_user = any(entry.path == ("model",) and not entry.file for entry in self._layers.in_force)
        if set_by_user and not settings.has_model:
            return []
        named = [settings.model if settings.has_model else None, settings.fast_model]
        named += [name for name in settings.roles.values() if name not in (*settings.profiles, "main", "fast")]
        models = [*filter(None, named), *(profile.model for profile in profiles if profile.model)]
        # Which profile a role ends up with is for the gateway to work out, so any that has an address is a doubt.
        is_plain = all(profile.api_base is None for profile in profiles)
        by_provider = {_provider(settings.model): settings.api_base} if is_plain else {}
        by_model = {profile.model: profile.api_base for profile in profiles if models.count(profile.model or "") == 1}
        return [(model, by_model.get(model) or by_provider.get(_provider(model))) for model in models]

    def _model_keys(self) -> list[SettingEntry]:
        """Every key that could go to a model. OpenAI's is never sent to an `api_base` unasked."""
        layers = self._layers
        named = {profile.api_key_variable for profile in self._settings.profiles.values()}
        providers = [
            _provider(model) for model, base in self._usable_models() if not (base and _provider(model) == "openai")
        ]
        return [
            *(entry for name, entry in layers.variables_in_force.items() if name in named),
            *(entry for entry in layers.in_force if entry.path == ("api_key",) and entry.value),
            *self._keys_of(*(provider.removesuffix("_chat") for provider in providers)),
        ]

    def _outside_sources(self) -> Iterator[SettingEntry]:
        """The `sources` lines that name files outside the folder, where untrusted lines choose the model too.

        Such a file could have its own model read the user's credentials.
        """
        chooses_model = any(map(self._routes_a_model, (*self._entries, *self._variables)))
        if not chooses_model or all(_THIS_MACHINE.fullmatch(base or "") for _, base in self._usable_models()):
            return
        if any(map(_is_outside_working_folder, self._settings.sources)):
            yield from (entry for entry in self._entries if entry.path == ("sources",))


def _provider(model: str) -> str:
    return model.partition("/")[0] if "/" in model else ""


def _budget_limit(settings: "Settings", name: str) -> float:
    """The limit in force, its default included."""
    limit = getattr(settings.limits.fill(settings.budget), name)
    return float("inf") if limit is None else float(limit)


def _is_outside_working_folder(source: str) -> bool:
    if source.lower().startswith(("http://", "https://")):
        return False
    return source.startswith(("file:", "~")) or not Path(source).resolve().is_relative_to(Path.cwd().resolve())
