"""One skill: a folder with a SKILL.md in the Agent Skills format, and for an access skill its code or its recipes."""

import ast
import re
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, get_args
from urllib.parse import unquote, urlsplit

import msgspec
import yaml

from searchos_nb.skills.lessons import Lesson
from searchos_nb.skills.signature import Signature
from searchos_nb.values import terms
from searchos_nb.web import on_host

Kind = Literal["orchestrator", "strategy", "access"]
Origin = Literal["library", "home", "project", "workspace", "staged"]

KINDS: tuple[Kind, ...] = get_args(Kind)
MANIFEST, SCRIPT, LESSONS = "SKILL.md", "scripts/skill.py", "recipes.json"
MAX_BYTES = 1_000_000  # of each file

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_NAME = re.compile(r"(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*")
_HOST = re.compile(r"(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?")
_YAML = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Broken(ValueError):
    """Why a folder is no usable skill."""


@dataclass(frozen=True)
class Skill:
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
    signature: Signature | None = field(default=None, repr=False)  # if agents can call it
    reads_urls: bool = False
    module: ModuleType | None = field(default=None, repr=False)  # our own code
    script: str = field(default="", repr=False)  # anyone else's, for the sandbox
    lessons: tuple[Lesson, ...] = field(default=(), repr=False)

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(terms(f"{self.name} {self.description}"))

    def covers(self, url: str) -> bool:
        return any(on_host(url, host) for host in self.hosts)

    def matches(self, url: str) -> bool:
        if not (self.reads_urls and self.covers(url)):
            return False
        parts = urlsplit(url)
        path = unquote(f"{parts.path}?{parts.query}" if parts.query else parts.path)
        return not self.paths or any(fnmatchcase(path, pattern) for pattern in self.paths)


def load(folder: Path, origin: Origin) -> Skill:
    """Raises Broken."""
    front, text = _split(_read(folder / MANIFEST))
    name, description, metadata = front.get("name"), front.get("description"), front.get("metadata") or {}
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise Broken("its name must be up to 64 lower-case letters, digits and hyphens")
    if name != folder.name:
        raise Broken(f"its name, {name}, differs from its folder's")
    if not (isinstance(description, str) and 0 < len(description.strip()) <= 1024):
        raise Broken("it needs a description of up to 1,024 characters")
    if not isinstance(metadata, dict):
        raise Broken("its metadata must be a map")
    has_code = (folder / SCRIPT).exists() or (folder / LESSONS).exists()
    if (kind := metadata.get("kind") or ("access" if has_code else "strategy")) not in KINDS:
        raise Broken(f"its kind must be one of {', '.join(KINDS)}")
    description, keywords = " ".join(description.split()), _list(metadata, "keywords")
    skill = Skill(name, kind, description, origin, folder, text=text, keywords=keywords)
    if kind == "access":
        return _with_access(skill, metadata)
    if not text:
        raise Broken("it has no text under its front matter")
    return skill


def manifest(name: str, description: str, text: str, **metadata: str) -> str:
    front = {"name": name, "description": description, "metadata": {"kind": "access", **metadata}}
    return f"---\n{yaml.safe_dump(front, sort_keys=False, allow_unicode=True, width=2000)}---\n{text}\n"


def name_for(host: str, prefix: str) -> str:
    return "-".join([prefix, *re.findall(r"[a-z0-9]+", host)])[:64].rstrip("-")


def with_script(skill: Skill, script: str) -> Skill:
    """Raises Broken."""
    try:
        tree = ast.parse(script)
        functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        signature = Signature.of_source(skill.name, functions["run"]) if "run" in functions else None
    except SyntaxError as error:
        raise Broken(f"line {error.lineno} of its script is not Python ({error.msg})") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Broken(str(error) or "its script is nested too deeply") from None
    if not functions.keys() & {"run", "read"}:
        raise Broken("its script needs a plain `def run(...)` or `def read(url)`")
    return replace(skill, script=script, signature=signature, reads_urls="read" in functions)


def _with_access(skill: Skill, metadata: dict[str, Any]) -> Skill:
    hosts = tuple(re.sub(r"^https?://|^\*\.|/$", "", host.lower()) for host in _list(metadata, "hosts"))
    skill = replace(skill, hosts=hosts, paths=_list(metadata, "paths"))
    if skill.origin == "library":
        module = import_module(f"{__package__}.access.{skill.name.replace('-', '_')}")
        signature, service = Signature.of_function(skill.name, module.run), metadata.get("service", "")
        return replace(skill, module=module, signature=signature, reads_urls=hasattr(module, "read"), service=service)
    if not (skill.path / LESSONS).exists():
        if not hosts or not all(map(_HOST.fullmatch, hosts)):
            raise Broken("an access skill must name its hosts, as in `hosts: example.org` under `metadata`")
        return with_script(skill, _read(skill.path / SCRIPT))
    try:
        return replace(skill, lessons=msgspec.json.decode(_read(skill.path / LESSONS), type=tuple[Lesson, ...]))
    except msgspec.MsgspecError as error:
        raise Broken(f"{LESSONS} is damaged ({error})") from None


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            raise Broken(f"it has no file {path.name}")
        if path.stat().st_size > MAX_BYTES:
            raise Broken(f"{path.name} is over {MAX_BYTES:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Broken(f"{path.name} cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise Broken(f"{path.name} must be saved as UTF-8") from None


def _split(text: str) -> tuple[dict[str, Any], str]:
    if not (found := _FRONT_MATTER.match(text)):
        raise Broken(f"{MANIFEST} must begin with front matter between two lines of ---")
    try:
        front = yaml.load(found[1], _YAML)
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).split())[:160]
        raise Broken(f"its front matter is not YAML; quote any value with a colon in it ({cause})") from None
    return front if isinstance(front, dict) else {}, text[found.end() :].strip()


def _list(metadata: dict[str, Any], key: str) -> tuple[str, ...]:
    """The format allows only text as a value, but people write YAML lists too."""
    given = metadata.get(key) or []
    items = given if isinstance(given, list) else [given]
    if not all(isinstance(item, str | int | float) for item in items):
        raise Broken(f"its {key} must be text, parted by commas")
    return tuple(part.strip() for item in items for part in re.split("[,，]", str(item)) if part.strip())
