"""An access skill's parameters: read from its `run` function, shown to agents and checked on each call."""

import ast
import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter, ValidationError

from searchos_nb.errors import BadInput

REQUIRED = inspect.Parameter.empty

_TYPES: dict[str, Any] = {
    **{kind.__name__: kind for kind in (str, int, float, bool)},
    **{str(kind): kind for kind in (list[str], list[int])},
}
_LENIENT = ConfigDict(coerce_numbers_to_str=True)  # a model writes a year as 2020 whatever its type


@dataclass(frozen=True, slots=True)
class Parameter:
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
        return (
            f"{self.name}: {kind} = {json.dumps(self.default, default=str)}"
            if self.default
            else f"{self.name}?: {kind}"
        )


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"

    @classmethod
    def of_function(cls, name: str, function: Callable[..., Any]) -> "Signature":
        _, *given = inspect.signature(function).parameters.values()  # the first is the service's client
        return cls(name, tuple(Parameter(one.name, one.annotation, one.default) for one in given))

    @classmethod
    def of_source(cls, name: str, function: ast.FunctionDef) -> "Signature":
        """From the syntax alone, since a script must not run here. Raises ValueError."""
        given = function.args
        if given.posonlyargs or given.vararg or given.kwarg:
            raise ValueError("run() may have only named parameters")
        defaults = [None] * (len(given.args) - len(given.defaults)) + [*given.defaults, *given.kw_defaults]
        parameters = []
        for one, default in zip([*given.args, *given.kwonlyargs], defaults, strict=True):
            kind = _TYPES.get(ast.unparse(one.annotation).removesuffix(" | None") if one.annotation else "")
            if kind is None:
                raise ValueError(f"the parameter {one.arg} needs one of the types {', '.join(_TYPES)}")
            try:
                parameters.append(Parameter(one.arg, kind, ast.literal_eval(default) if default else REQUIRED))
            except ValueError:
                raise ValueError(f"the default of {one.arg} must be a plain value") from None
        return cls(name, tuple(parameters))

    def check(self, arguments: object) -> dict[str, Any]:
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
