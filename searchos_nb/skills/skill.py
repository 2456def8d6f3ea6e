"""Loads one skill: a folder with a SKILL.md in the Agent Skills format and, for an access skill, code or recipes."""

import ast
import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, get_args, get_origin
from urllib.parse import unquote, urlsplit

import msgspec
import yaml
from pydantic import ConfigDict, TypeAdapter, ValidationError

from searchos_nb.errors import BadInput
from searchos_nb.skills.saved_recipes import SavedPick
from searchos_nb.text import terms
from searchos_nb.web import on_host
from searchos_nb.web.connectors import APIS_BY_SKILL, Api

REQUIRED = inspect.Parameter.empty

_PARAMETER_TYPES: dict[str, Any] = {
    **{kind.__name__: kind for kind in (str, int, float, bool)},
    **{str(kind): kind for kind in (list[str], list[int])},
}
_LENIENT = ConfigDict(coerce_numbers_to_str=True)  # a model writes a year as 2020 whatever its type

Kind = Literal["orchestrator", "strategy", "access"]
Origin = Literal["library", "home", "project", "workspace", "staged"]

KINDS: tuple[Kind, ...] = get_args(Kind)
MANIFEST = "SKILL.md"
SCRIPT = "scripts/skill.py"
RECIPES = "recipes.json"
MAX_BYTES = 1_000_000  # of each file

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")
_HOST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?")
_YAML = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True, slots=True)
class SkillParameter:
    """One parameter of an access skill. It prints as agents are shown it."""

    name: str
    type: Any
    default: Any = REQUIRED

    def __str__(self) -> str:
        if get_origin(self.type) is Literal:
            kind = "|".join(f'"{choice}"' for choice in get_args(self.type))
        else:
            kind = f"list[{get_args(self.type)[0].__name__}]" if get_origin(self.type) else self.type.__name__
        if self.default is REQUIRED:
            return f"{self.name}: {kind}"
        if not self.default:
            return f"{self.name}?: {kind}"
        return f"{self.name}: {kind} = {json.dumps(self.default, default=str)}"


@dataclass(frozen=True, slots=True)
class SkillSignature:
    """An access skill's parameters: read from its `run` function, shown to agents and checked on each call."""

    name: str
    parameters: tuple[SkillParameter, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"

    @classmethod
    def of_function(cls, name: str, function: Callable[..., Any]) -> "SkillSignature":
        """Read the parameters of one of our own connectors' methods."""
        _, *given = inspect.signature(function, eval_str=True).parameters.values()  # the first is `self`
        return cls(
            name, tuple(SkillParameter(parameter.name, parameter.annotation, parameter.default) for parameter in given)
        )

    @classmethod
    def of_source(cls, name: str, function: ast.FunctionDef) -> "SkillSignature":
        """Read a script's parameters from its syntax, since it must not run here. Raises ValueError."""
        given = function.args
        if given.posonlyargs or given.vararg or given.kwarg:
            raise ValueError("run() may have only named parameters")
        defaults = [None] * (len(given.args) - len(given.defaults)) + [*given.defaults, *given.kw_defaults]
        parameters = []
        for parameter, default in zip([*given.args, *given.kwonlyargs], defaults, strict=True):
            kind = _PARAMETER_TYPES.get(
                ast.unparse(parameter.annotation).removesuffix(" | None") if parameter.annotation else ""
            )
            if kind is None:
                raise ValueError(f"the parameter {parameter.arg} needs one of the types {', '.join(_PARAMETER_TYPES)}")
            try:
                parameters.append(
                    SkillParameter(parameter.arg, kind, ast.literal_eval(default) if default else REQUIRED)
                )
            except ValueError:
                raise ValueError(f"the default of {parameter.arg} must be a plain value") from None
        return cls(name, tuple(parameters))

    def check(self, arguments: object) -> dict[str, Any]:
        """Convert an agent's arguments to the parameters' types. Raises BadInput, with words meant for the agent."""
        if not isinstance(arguments, Mapping):
            raise BadInput(f"Give the arguments as an object: {self}.")
        if unknown := arguments.keys() - {parameter.name for parameter in self.parameters}:
            raise BadInput(f"There is no parameter {min(map(str, unknown))!r} in {self}.")
        checked = {}
        for parameter in self.parameters:
            if (value := arguments.get(parameter.name)) is None:
                if parameter.default is REQUIRED:
                    raise BadInput(f"{parameter.name} is missing from {self}.")
                continue
            try:
                checked[parameter.name] = TypeAdapter(parameter.type, config=_LENIENT).validate_python(value)
            except ValidationError as error:
                raise BadInput(f"{parameter.name}: {error.errors()[0]['msg']}. Call {self}.") from None
        return checked


class InvalidSkill(ValueError):
    """Raised for a folder that is no usable skill. The message says why."""


@dataclass(frozen=True)
class Skill:
    """One loaded skill."""

    name: str
    kind: Kind
    description: str
    origin: Origin
    path: Path
    enabled: bool = True
    text: str = field(default="", repr=False)  # what a model is told
    keywords: tuple[str, ...] = field(default=(), repr=False)
    hosts: tuple[str, ...] = ()  # those that it asks, or whose content it gives
    paths: tuple[str, ...] = ()  # patterns for the URLs that it reads there
    service: str = ""  # the name that `sources` knows it by
    signature: SkillSignature | None = field(default=None, repr=False)  # if agents can call it
    reads_urls: bool = False
    connector: type[Api] | None = field(default=None, repr=False)  # our own code
    script: str = field(default="", repr=False)  # anyone else's, for the sandbox
    saved_picks: tuple[SavedPick, ...] = field(default=(), repr=False)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The terms of its name and description, for routing."""
        return frozenset(terms(f"{self.name} {self.description}"))

    def covers(self, url: str) -> bool:
        """Whether the URL is on one of its hosts."""
        return any(on_host(url, host) for host in self.hosts)

    def matches(self, url: str) -> bool:
        """Whether it offers to read this URL."""
        if not (self.reads_urls and self.covers(url)):
            return False
        parts = urlsplit(url)
        path = unquote(f"{parts.path}?{parts.query}" if parts.query else parts.path)
        return not self.paths or any(fnmatchcase(path, pattern) for pattern in self.paths)


def load_skill(folder: Path, origin: Origin) -> Skill:
    """Read the skill in a folder. Raises InvalidSkill."""
    front, text = _split_front_matter(_read_text(folder / MANIFEST))
    name = front.get("name")
    description = front.get("description")
    metadata = front.get("metadata") or {}
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise InvalidSkill("its name must be up to 64 lower-case letters, digits and hyphens")
    if name != folder.name:
        raise InvalidSkill(f"its name, {name}, differs from its folder's")
    if not (isinstance(description, str) and 0 < len(description.strip()) <= 1024):
        raise InvalidSkill("it needs a description of up to 1,024 characters")
    if not isinstance(metadata, dict):
        raise InvalidSkill("its metadata must be a map")
    has_code = (folder / SCRIPT).exists() or (folder / RECIPES).exists()
    if (kind := metadata.get("kind") or ("access" if has_code else "strategy")) not in KINDS:
        raise InvalidSkill(f"its kind must be one of {', '.join(KINDS)}")
    description = " ".join(description.split())
    keywords = _metadata_list(metadata, "keywords")
    skill = Skill(name, kind, description, origin, folder, text=text, keywords=keywords)
    if kind == "access":
        return _with_access(skill, metadata)
    if not text:
        raise InvalidSkill("it has no text under its front matter")
    return skill


def render_manifest(name: str, description: str, text: str, **metadata: str) -> str:
    """The text of a SKILL.md for an access skill that we write ourselves."""
    front = {"name": name, "description": description, "metadata": {"kind": "access", **metadata}}
    return f"---\n{yaml.safe_dump(front, sort_keys=False, allow_unicode=True, width=2000)}---\n{text}\n"


def skill_name_for(host: str, prefix: str) -> str:
    """The name of a skill that we write for a host, such as "site-example-org"."""
    return "-".join([prefix, *re.findall(r"[a-z0-9]+", host)])[:64].rstrip("-")


def with_script(skill: Skill, script: str) -> Skill:
    """Give a skill a script, and the signature that the script declares. Raises InvalidSkill."""
    try:
        tree = ast.parse(script)
        functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        signature = SkillSignature.of_source(skill.name, functions["run"]) if "run" in functions else None
    except SyntaxError as error:
        raise InvalidSkill(f"line {error.lineno} of its script is not Python ({error.msg})") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise InvalidSkill(str(error) or "its script is nested too deeply") from None
    if not functions.keys() & {"run", "read"}:
        raise InvalidSkill("its script needs a plain `def run(...)` or `def read(url)`")
    return replace(skill, script=script, signature=signature, reads_urls="read" in functions)


def _with_access(skill: Skill, metadata: dict[str, Any]) -> Skill:
    """Add what makes an access skill work: our connector, its script, or its saved recipes."""
    hosts = tuple(re.sub(r"^https?://|^\*\.|/$", "", host.lower()) for host in _metadata_list(metadata, "hosts"))
    skill = replace(skill, hosts=hosts, paths=_metadata_list(metadata, "paths"))
    if skill.origin == "library":
        connector = APIS_BY_SKILL[skill.name]
        signature = SkillSignature.of_function(skill.name, connector.run)
        service = metadata.get("service", "")
        reads_urls = connector.read is not Api.read
        return replace(skill, connector=connector, signature=signature, reads_urls=reads_urls, service=service)
    if not (skill.path / RECIPES).exists():
        if not hosts or not all(map(_HOST.fullmatch, hosts)):
            raise InvalidSkill("an access skill must name its hosts, as in `hosts: example.org` under `metadata`")
        return with_script(skill, _read_text(skill.path / SCRIPT))
    try:
        return replace(
            skill, saved_picks=msgspec.json.decode(_read_text(skill.path / RECIPES), type=tuple[SavedPick, ...])
        )
    except msgspec.MsgspecError as error:
        raise InvalidSkill(f"{RECIPES} is damaged ({error})") from None


def _read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise InvalidSkill(f"it has no file {path.name}")
        if path.stat().st_size > MAX_BYTES:
            raise InvalidSkill(f"{path.name} is over {MAX_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidSkill(f"{path.name} cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise InvalidSkill(f"{path.name} must be saved as UTF-8") from None


def _split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Part a SKILL.md into its front matter and its text."""
    if not (found := _FRONT_MATTER.match(text)):
        raise InvalidSkill(f"{MANIFEST} must begin with front matter between two lines of ---")
    try:
        front = yaml.load(found[1], _YAML)
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).split())[:160]
        raise InvalidSkill(f"its front matter is not YAML; quote any value with a colon in it ({cause})") from None
    body = text[found.end() :].strip()
    return (front if isinstance(front, dict) else {}), body


def _metadata_list(metadata: dict[str, Any], key: str) -> tuple[str, ...]:
    """Read a list from the metadata. The format allows only text with commas, but people write YAML lists too."""
    given = metadata.get(key) or []
    items = given if isinstance(given, list) else [given]
    if not all(isinstance(item, str | int | float) for item in items):
        raise InvalidSkill(f"its {key} must be text, parted by commas")
    return tuple(part.strip() for item in items for part in re.split("[,，]", str(item)) if part.strip())
