"""Packages that import each of their names only when it is first used, so that searchos starts quickly."""

import ast
import sys
from functools import cache
from importlib import import_module
from pathlib import Path


def export_lazily(name: str) -> None:
    """Have a module import on first use what it imports under `if TYPE_CHECKING:`.

    So type checkers and editors read the same lines as Python does. Such a name must not also be a submodule's.
    `from package import name` is a use. To put the import off until a function runs, write `package.name` in it.
    """
    module = sys.modules[name]

    @cache
    def origins() -> dict[str, str]:
        body = ast.parse(Path(str(module.__file__)).read_bytes()).body
        blocks = [node for node in body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"]
        imports = [node for block in blocks for node in block.body if isinstance(node, ast.ImportFrom)]
        return {alias.name: str(node.module) for node in imports if node.module != name for alias in node.names}

    def load(attribute: str) -> object:
        if attribute not in origins():
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return vars(module).setdefault(attribute, getattr(import_module(origins()[attribute]), attribute))

    vars(module).update(__getattr__=load, __dir__=lambda: sorted({*vars(module), *origins()}))
