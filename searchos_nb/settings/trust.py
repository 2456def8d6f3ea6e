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
    from searchos_nb.settings.model import Settings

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

ADDRESS = re.compile(r"(\w+?)_(URL|API_BASE)")  # the name of a variable, with its service or provider
_ROUTING = {"model", "fast_model", "api_base", "region", "roles"}
_ROUTING_IN_A_PROFILE = {"model", "api_base", "region", "api_key_variable", "usd_per_million_in", "usd_per_million_out"}
_THIS_MACHINE = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/.*)?")


def untrusted_entries(layers: SettingLayers) -> list[SettingEntry]:
    """The lines of the working folder's settings files that the user has not trusted."""
    if not (entries := layers.from_files):
        return []
    try:
        trusted = set(_record().read_text(encoding="utf-8").split())
    except (OSError, UnicodeDecodeError):
        trusted = set()
    return [entry for entry in entries if _digest(entry) not in trusted]


def grant_trust(layers: SettingLayers, entries: Iterable[SettingEntry]) -> None:
    """Record `entries` as trusted. Lines that have since left the files are forgotten, so they cannot come back."""
    others = set(untrusted_entries(layers)) - set(entries)
    _write(_digest(entry) for entry in layers.from_files if entry not in others)


def revoke_trust() -> None:
    """Take back all trust in the working folder."""
    _write(())


def _write(digests: Iterable[str]) -> None:
    try:
        write_private(_record(), "".join(f"{digest}\n" for digest in digests))
    except OSError as error:
        raise StorageError(f"Could not write in {_record().parent}: {error.strerror}. Set XDG_CONFIG_HOME.") from error


def _record() -> Path:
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
        self._layers, self._settings = layers, settings
        self._without = settings.of(layers.without(lines))
        self._untrusted = {(line.file, line.name) for line in lines}
        self._entries = list(filter(self._is_untrusted, layers.in_force))
        self._variables = list(filter(self._is_untrusted, layers.variables_in_force.values()))

    def risks(self) -> Iterator[RiskySetting]:
        for entry in (*self._entries, *self._variables):
            if effect := self._borrowing(entry) or self._spending(entry) or self._service(entry) or self._model(entry):
                yield RiskySetting(entry, effect)
        yield from (
            RiskySetting(entry, "has a model read files from outside this folder") for entry in self._far_sources()
        )

    def _is_untrusted(self, entry: SettingEntry) -> bool:
        return (entry.file, entry.name) in self._untrusted

    def _foreign(self, keys: list[SettingEntry], entry: SettingEntry) -> str | None:
        """The name of the first of `keys` that is the user's: one from another place than `entry`, or a trusted one."""
        return next((key.name for key in keys if key.file != entry.file or not self._is_untrusted(key)), None)

    def _keys_of(self, *services: str) -> list[SettingEntry]:
        prefixes = tuple(f"{service.upper()}_" for service in services)
        variables = self._layers.variables_in_force.values()
        return [entry for entry in variables if entry.name.startswith(prefixes) and is_secret_name(entry.name)]

    def _borrowing(self, entry: SettingEntry) -> str | None:
        """How the line takes a value from the user's environment or keys, if it does."""
        if entry.template:
            return "takes a value from your environment"
        used = [line for line in self._layers.from_files if line.name in entry.uses and is_secret_name(line.name)]
        key = self._foreign(used, entry)
        return key and f"takes the value of your {key}"

    def _spending(self, entry: SettingEntry) -> str | None:
        """How the line raises spending, if it does."""
        now, before = self._settings, self._without
        match entry.path:
            case ("effort",) if now.limits.usd > before.limits.usd:
                return "raises the budget"
            case ("budget", name) if (getattr(now.budget, name) or 0) > _limit(before, name):
                return "raises the budget"
            case ("brief", "rounds" | "breadth" as name) if getattr(now.brief, name) > getattr(before.brief, name):
                key = self._foreign(self._keys_of(*PAID_SEARCH), entry)
                return key and f"makes more searches with your {key}"
        return None

    def _service(self, entry: SettingEntry) -> str | None:
        """How the line directs a search service's key, if it does."""
        match entry.path:
            case ("endpoints", service) if service not in KEYLESS_SERVICES:
                return f"says where the key for {service} is sent"
            case ("fetcher",) if entry.value == "jina" and (key := self._foreign(self._keys_of("jina"), entry)):
                return f"spends on your {key}"
            case () if (address := ADDRESS.fullmatch(entry.name)) and address[2] == "URL":
                key = self._foreign(self._keys_of(f"{address[1]}_API"), entry)
                return key and f"says where your {key} is sent"
        return None

    def _model(self, entry: SettingEntry) -> str | None:
        """How the line directs a model's key or account, if it does."""
        if not self._routes_a_model(entry):
            return None
        if any(_provider(model) not in PLAIN_PROVIDERS for model, _ in self._models()):
            return "chooses a model that may be paid for with your account"
        key = self._foreign(self._model_keys(), entry)
        return key and f"decides where your {key} is sent or what it pays for"

    def _routes_a_model(self, entry: SettingEntry) -> bool:
        if not (models := self._models()):
            return False
        if entry.path:
            return entry.path[0] in _ROUTING or (
                entry.path[0] == "profiles" and entry.path[-1] in _ROUTING_IN_A_PROFILE
            )
        if not entry.name.endswith("_API_BASE") or entry.name.startswith("SEARCHOS_"):
            return False
        providers = {_provider(model) for model, _ in models}  # a name without a provider could be any one's
        return "" in providers or entry.name in {f"{p.removesuffix('_chat').upper()}_API_BASE" for p in providers}

    def _models(self) -> list[tuple[str, str | None]]:
        """Each model that a role could use, with its address where that is sure."""
        settings = self._settings
        if not settings.has_model and any(e.path == ("model",) and not e.file for e in self._layers.in_force):
            return []
        named = [settings.model if settings.has_model else None, settings.fast_model]
        named += [name for name in settings.roles.values() if name not in (*settings.profiles, "main", "fast")]
        models = [*filter(None, named), *(profile.model for profile in settings.profiles.values() if profile.model)]
        # Which profile a role ends up with is for the gateway to work out, so any that has an address is a doubt.
        is_plain = all(profile.api_base is None for profile in settings.profiles.values())
        shared = {_provider(settings.model): settings.api_base} if is_plain else {}
        own = {p.model: p.api_base for p in settings.profiles.values() if p.model and models.count(p.model) == 1}
        return [(model, own.get(model) or shared.get(_provider(model))) for model in models]

    def _model_keys(self) -> list[SettingEntry]:
        """Every key that could go to a model. OpenAI's is never sent to an `api_base` unasked."""
        layers = self._layers
        named = {profile.api_key_variable for profile in self._settings.profiles.values()}
        providers = [_provider(model) for model, base in self._models() if not (base and _provider(model) == "openai")]
        return [
            *(entry for name, entry in layers.variables_in_force.items() if name in named),
            *(entry for entry in layers.in_force if entry.path == ("api_key",) and entry.value),
            *self._keys_of(*(provider.removesuffix("_chat") for provider in providers)),
        ]

    def _far_sources(self) -> Iterator[SettingEntry]:
        """The `sources` lines that name files outside the folder, where untrusted lines choose the model too.

        Such a file could have its own model read the user's credentials.
        """
        chooses_model = any(map(self._routes_a_model, (*self._entries, *self._variables)))
        if not chooses_model or all(_THIS_MACHINE.fullmatch(base or "") for _, base in self._models()):
            return
        if any(map(_is_outside, self._settings.sources)):
            yield from (entry for entry in self._entries if entry.path == ("sources",))


def _provider(model: str) -> str:
    return model.partition("/")[0] if "/" in model else ""


def _limit(settings: "Settings", name: str) -> float:
    """The limit in force, its default included."""
    limit = getattr(settings.limits.fill(settings.budget), name)
    return float("inf") if limit is None else float(limit)


def _is_outside(source: str) -> bool:
    if source.lower().startswith(("http://", "https://")):
        return False
    return source.startswith(("file:", "~")) or not Path(source).resolve().is_relative_to(Path.cwd().resolve())
