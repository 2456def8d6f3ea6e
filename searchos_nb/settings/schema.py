"""`Settings`: every setting with its type and default, as an immutable value that a session is given."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, PrivateAttr, SecretStr, ValidationError

from searchos_nb.errors import BadInput
from searchos_nb.settings import keys
from searchos_nb.settings.budget import EFFORTS, Budget, EffortLimits, EffortName
from searchos_nb.settings.layers import SETTINGS_FILE, SettingEntry, SettingLayers, as_table, variable_name
from searchos_nb.settings.private import DEFAULT_HOME
from searchos_nb.settings.trust import require_trust

LOCAL = "local"
AUTOMATIC = ","  # as `sources`: the services that are set up, or else the keyless ones, whatever a file says
SECRETS = ("api_key", "headers", "variables")  # the settings that can hold a key

Role = Literal["orchestrator", "explore", "search", "extract", "writer", "post_mortem", "router", "builder", "judge"]
Region = Literal["international", "china", "us"]
Thinking = Literal["off", "low", "medium", "high", "default"]  # "default" is the provider's own


def _split_names(given: Any) -> Any:
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    if isinstance(given, os.PathLike):
        return [str(given)]
    return [str(name) for name in given] if isinstance(given, Iterable) else given


Names = Annotated[tuple[str, ...], BeforeValidator(_split_names)]


class _SettingsSection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Profile(_SettingsSection):
    """A model and how to reach it. What is left out comes from the top-level settings."""

    model: str | None = None
    api_base: str | None = None
    api_key_variable: str | None = None  # the name of a variable, so that the settings file holds no key
    region: Region | None = None
    thinking: Thinking | None = None
    temperature: float | None = None
    rpm: PositiveInt | None = None
    tpm: PositiveInt | None = None
    window: PositiveInt | None = None  # tokens
    max_output: PositiveInt | None = None  # tokens
    usd_per_million_in: float | None = None
    usd_per_million_out: float | None = None
    timeout: float | None = None  # seconds


class BriefDefaults(_SettingsSection):
    """How far a brief searches, unless its call says otherwise."""

    rounds: PositiveInt = 2
    breadth: PositiveInt = 4  # queries a round
    results: PositiveInt = 10  # for each query
    pages: PositiveInt = 10  # fetched a round
    fetch: bool = True


@dataclass(frozen=True)
class _SettingsOrigin:
    """How settings were read, so that they can be read again. It is no part of their value."""

    folder: Path | None = field(default=None, compare=False)
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)


class Settings(_SettingsSection):
    """Every setting, with its default. Make one with `read`. docs/settings.md says what each means."""

    home: Path = DEFAULT_HOME
    effort: EffortName = "medium"
    agents: Annotated[int, Field(ge=1, le=64)] = 8
    budget: Budget = Budget()

    model: str = LOCAL
    fast_model: str | None = None
    api_base: str | None = None
    api_key: SecretStr | None = None
    region: Region | None = None  # for providers that have several
    thinking: Thinking | None = None  # None is low for the roles that read, and the provider's own for the others
    profiles: dict[str, Profile] = {}
    roles: dict[Role, str] = {}
    reader: str = "deepset/roberta-base-squad2"  # a name on huggingface.co, or a folder

    sources: Names = ()
    allow: Names = ()
    block: Names = ()
    fetcher: Literal["httpx", "jina", "browser"] = "httpx"
    contact: str | None = None  # the operator's address, for services that ask for one
    endpoints: dict[str, str] = {}  # by service
    headers: dict[str, dict[str, SecretStr]] = {}  # by host
    cache_hours: Annotated[float, Field(ge=0)] = 24
    share: Annotated[float, Field(gt=0, le=1)] = 1  # of each rate limit, where several workers divide it

    explore: bool = True
    recipes: bool = True
    sensors: bool = True
    synthesis: bool = True

    skills_disabled: bool = False
    skill_only: Names = ()
    skill_off: Names = ()
    skill_layers_disabled: Names = ()
    build_skills: bool = False

    brief: BriefDefaults = BriefDefaults()

    # The environment and .env as they were when the settings were read: services name their own keys.
    variables: dict[str, SecretStr] = Field(default={}, repr=False, exclude=True)
    _origin: _SettingsOrigin = PrivateAttr(_SettingsOrigin())

    @classmethod
    def read(cls, **arguments: Any) -> "Settings":
        """Read the settings from the files, the environment and these arguments, of which None means "not given".

        Raises Untrusted if a file in the working folder asks for more than it may until `searchos trust` is run.
        """
        layers = cls.layers(**arguments)
        settings = cls.of(layers)
        require_trust(layers, settings)
        given = {
            name: getattr(settings, name) if isinstance(value, Iterator) else value for name, value in arguments.items()
        }
        settings._origin = _SettingsOrigin(Path.cwd(), given | {"sources": settings.sources or AUTOMATIC})
        return settings

    def with_current_keys(self) -> "Settings":
        """These settings, with the keys and addresses that their files and variables hold now.

        An address is replaced but never removed, since the same name would then lead to the public provider.
        """
        if self._origin.folder != Path.cwd():  # another folder's files are another project's
            return self
        now = self.read(**self._origin.arguments)
        addresses = {name: value for name, value in self.variables.items() if name.endswith(("_API_BASE", "_URL"))}
        changes: dict[str, Any] = {
            "variables": addresses | now.variables,
            "endpoints": self.endpoints | now.endpoints,
            "headers": now.headers,
            "contact": now.contact,
        }
        if now._model_choices == self._model_choices:  # or the key is another model's
            changes |= {"api_key": now.api_key, "api_base": now.api_base or self.api_base, "profiles": now.profiles}
            changes["region"] = now.region or self.region
        return self.model_copy(update=changes)

    @property
    def _model_choices(self) -> object:
        """Which models the settings choose, without their keys and addresses, for comparing."""
        profiles = {name: (profile.model, bool(profile.api_base)) for name, profile in self.profiles.items()}
        return self.model, self.fast_model, self.roles, profiles

    @classmethod
    def preview(cls, **arguments: Any) -> "Settings":
        """Read the settings without checking trust.

        This is for showing them or finding the workspace, not for a run.
        """
        return cls.of(cls.layers(**arguments))

    @classmethod
    def layers(cls, **arguments: Any) -> SettingLayers:
        """Read each place that settings come from, without combining them yet."""
        if unknown := sorted(arguments.keys() - set(_SETTING_NAMES)):
            raise BadInput(f"There is no option {unknown[0]!r}.{_did_you_mean(unknown[0])}")
        if isinstance(budget := arguments.get("budget"), Budget):  # Budget(calls=9) must not lift a file's dollars
            arguments["budget"] = {name: limit for name, limit in vars(budget).items() if limit is not None}
        given = {name: value for name, value in arguments.items() if value is not None}
        return _without_another_models_key(SettingLayers.read(given), given)

    @classmethod
    def of(cls, layers: SettingLayers) -> "Settings":
        """Combine layers into settings. Raises BadInput for a name or value that is not valid."""
        variables = {name: SecretStr(entry.value) for name, entry in layers.variables_in_force.items()}
        table = as_table(_known_entries(layers))
        try:
            settings = cls(**table, variables=variables)
        except ValidationError as error:
            raise BadInput(_explain_validation_error(error.errors()[0])) from None
        if not settings.sources and "sources" in table and str(table["sources"]) != AUTOMATIC:
            raise BadInput("The list of sources is empty. Name at least one, or leave it out to search the web.")
        return settings.model_copy(update={"home": settings.home.expanduser().resolve()})

    @property
    def limits(self) -> EffortLimits:
        """The effort level's limits."""
        return EFFORTS[self.effort]

    @property
    def has_model(self) -> bool:
        return self.model != LOCAL

    def variable(self, name: str) -> str | None:
        """A variable's value, from the environment or .env as they were when the settings were read."""
        secret = self.variables.get(name)
        return secret.get_secret_value() if secret else None

    def secrets(self) -> list[str]:
        """Every key that these settings know of, as it is and as a URL would hold it."""
        named = {profile.api_key_variable for profile in self.profiles.values()}
        held = [secret for name, secret in self.variables.items() if name in named or keys.is_secret_name(name)]
        held += [secret for headers in self.headers.values() for secret in headers.values()]
        addresses = " ".join(filter(None, [self.api_base, *self.sources, *self.endpoints.values()]))
        in_the_clear = (secret.get_secret_value() for secret in filter(None, [self.api_key, *held]))
        return keys.spellings([*in_the_clear, *keys.keys_in(addresses)])

    def redact(self, text: str) -> str:
        """Remove every known key from a text. Services echo keys in their errors."""
        return keys.redact(text, self.secrets())

    def __repr__(self) -> str:
        return self.redact(super().__repr__())  # a notebook saves it

    __str__ = __repr__


_SETTING_NAMES = tuple(name for name in Settings.model_fields if name != "variables")
_NAMES_BY_TABLE = {
    "budget": tuple(limit.name for limit in fields(Budget)),
    "brief": tuple(BriefDefaults.model_fields),
    "profiles.NAME": tuple(Profile.model_fields),
}


def _without_another_models_key(layers: SettingLayers, arguments: Mapping[str, Any]) -> SettingLayers:
    """Drop a stored `api_key` and `api_base` if the call names a model of another provider."""
    models = [str(entry.value) for entry in layers.entries if entry.path == ("model",)][-2:]
    if "model" not in arguments or len({model.partition("/")[0] for model in models if "/" in model}) < 2:
        return layers
    theirs = {(name,) for name in ("api_key", "api_base") if name not in arguments}
    return SettingLayers(tuple(entry for entry in layers.entries if entry.path not in theirs), layers.variables)


def _known_entries(layers: SettingLayers) -> Iterator[SettingEntry]:
    """The entries that are settings. Raises BadInput for a name that is misspelt or misplaced.

    Ignoring such a name could send private work to the public engines.
    """
    for entry in layers.in_force:
        if entry.file == SETTINGS_FILE and entry.path[0] == "headers" and entry.path[-1] in _SETTING_NAMES:
            raise BadInput(f"{entry.name} in {SETTINGS_FILE} is not a header.{_did_you_mean(entry.path[-1])}")
        if entry.path[0] in _SETTING_NAMES:
            yield entry
        elif entry.file != SETTINGS_FILE and "key" in entry.path[0].split("_"):
            continue  # a key that a profile may name as its `api_key_variable`
        elif entry.file or _did_you_mean(entry.path[0]):  # the environment may hold another program's SEARCHOS_PORT
            where = entry.file or "the environment"
            advice = _did_you_mean(entry.path[0], as_variable=entry.file != SETTINGS_FILE)
            raise BadInput(f"{entry.name} in {where} is not a setting.{advice}")


def _did_you_mean(name: str, *, as_variable: bool = False) -> str:
    """A sentence that suggests the setting which a wrong name may have meant, or ""."""
    meant_by = {inner: f"{table}.{inner}" for table, names in reversed(_NAMES_BY_TABLE.items()) for inner in names}
    meant_by |= {dotted.replace(".", "_"): dotted for dotted in meant_by.values()}
    meant_by |= {known: known for known in _SETTING_NAMES}
    if not (close := get_close_matches(name.lower(), meant_by, n=1, cutoff=0.75)):
        return ""
    meant = meant_by[close[0]]
    if meant == name:
        return f" Move {name} above the first [table]."
    return f" Did you mean {variable_name(meant) if as_variable else meant}?"


def _explain_validation_error(fault: Mapping[str, Any]) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no setting {name}.{_did_you_mean(str(fault['loc'][-1]))}"
    return f"The setting {name} is not valid: {fault['msg']}."
