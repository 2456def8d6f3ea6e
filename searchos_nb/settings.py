"""An immutable value that a session is given.

Arguments override SEARCHOS_* variables, which override `.env` and then `searchos.toml`, both in the working folder.
"""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from dotenv import dotenv_values
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    NoDecode,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from searchos_nb.errors import BadInput

LOCAL = "local"
SECRETS = ("api_key", "headers", "variables")  # the settings that can hold a key
ENV_FILE = Path(".env")
SETTINGS_FILE = Path("searchos.toml")

EffortName = Literal["low", "medium", "high", "max"]
Role = Literal["orchestrator", "explore", "search", "extract", "writer", "post_mortem", "router", "builder", "judge"]


@dataclass(frozen=True)
class Budget:
    """Hard limits on a session. One left as None takes the effort level's default, if it has one."""

    usd: float | None = None
    tokens: int | None = None
    calls: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and not (isinstance(limit, int | float) and 0 <= limit < float("inf")):
                raise BadInput(f"A budget's {name} must be a finite number, zero or more, not {limit!r}.")


@dataclass(frozen=True)
class Effort:
    turns: int  # of each search agent
    searches: int  # for each agent
    seconds: float
    skills: int  # on the router's shortlist
    usd: float
    tokens: int  # holds in place of `usd` where a model's price is unknown


EFFORTS: dict[EffortName, Effort] = {
    "low": Effort(turns=25, searches=10, seconds=600, skills=20, usd=0.5, tokens=250_000),
    "medium": Effort(turns=50, searches=20, seconds=1800, skills=40, usd=2, tokens=1_000_000),
    "high": Effort(turns=100, searches=35, seconds=3600, skills=60, usd=5, tokens=2_500_000),
    "max": Effort(turns=150, searches=50, seconds=7200, skills=80, usd=15, tokens=7_500_000),
}


def _names(given: Any) -> Any:
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return [str(name) for name in given] if isinstance(given, list | tuple | set) else given


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_names)]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Profile(_Section):
    """A model and how to reach it. What is left out comes from the top-level settings."""

    model: str | None = None
    api_base: str | None = None
    api_key_variable: str | None = None  # the name of a variable, so that the settings file holds no key
    temperature: float | None = None
    rpm: PositiveInt | None = None
    tpm: PositiveInt | None = None
    window: PositiveInt | None = None  # tokens
    max_output: PositiveInt | None = None  # tokens
    usd_per_million_in: float | None = None
    usd_per_million_out: float | None = None
    timeout: float | None = None  # seconds


class BriefDefaults(_Section):
    rounds: PositiveInt = 2
    breadth: PositiveInt = 4  # queries a round
    results: PositiveInt = 10  # for each query
    pages: PositiveInt = 10  # fetched a round
    fetch: bool = True


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        frozen=True,
        env_prefix="SEARCHOS_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        env_file=ENV_FILE,
        env_file_encoding="utf-8-sig",
        toml_file=SETTINGS_FILE,
        extra="ignore",  # .env also holds other programs' variables
    )

    home: Path = Path("searchos_workspace")
    effort: EffortName = "medium"
    agents: Annotated[int, Field(ge=1, le=64)] = 8
    budget: Budget = Budget()

    model: str = LOCAL
    fast_model: str | None = None
    api_base: str | None = None
    api_key: SecretStr | None = None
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

    @classmethod
    def read(cls, **arguments: Any) -> "Settings":
        """The settings in force. An argument of None leaves its setting as it is."""
        if unknown := sorted(arguments.keys() - cls.model_fields.keys()):
            raise BadInput(f"There is no option {unknown[0]!r}.")
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            variables = {**dotenv_values(ENV_FILE, encoding="utf-8-sig"), **os.environ}
            settings = cls(**given, variables={name: SecretStr(text) for name, text in variables.items() if text})
        except ValidationError as error:
            fault = error.errors()[0]
            raise BadInput(f"The setting {'.'.join(map(str, fault['loc']))} is not valid: {fault['msg']}.") from None
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, SettingsError) as error:
            raise BadInput(f"Could not read the settings in {SETTINGS_FILE} and {ENV_FILE}: {error}") from None
        return settings.model_copy(update={"home": settings.home.expanduser().resolve()})

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, dotenv_settings, TomlConfigSettingsSource(settings_cls)

    @property
    def limits(self) -> Effort:
        return EFFORTS[self.effort]

    def variable(self, name: str) -> str | None:
        secret = self.variables.get(name)
        return secret.get_secret_value() if secret else None

    def redact(self, text: str) -> str:
        """`text` without any key in it. Services echo keys in their errors."""
        marks = ("KEY", "TOKEN", "SECRET", "PASSWORD")
        secrets = [secret for name, secret in self.variables.items() if any(mark in name.upper() for mark in marks)]
        secrets += [secret for headers in self.headers.values() for secret in headers.values()]
        for secret in filter(None, [self.api_key, *secrets]):
            if len(key := secret.get_secret_value()) >= 8:  # anything shorter is a switch or a placeholder
                text = text.replace(key, "[key]")
        return text
