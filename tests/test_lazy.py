"""Names that are imported on first use."""

import pkgutil
from importlib import import_module

import pytest

import searchos_nb

PACKAGES = [found.name for found in pkgutil.iter_modules(searchos_nb.__path__, "searchos_nb.") if found.ispkg]


@pytest.mark.parametrize("name", ["searchos", *PACKAGES, "searchos_nb.session.setup"])
def test_every_listed_name_completes_and_loads(name):
    module = import_module(name)
    listed = set(getattr(module, "__all__", ()))
    assert listed <= set(dir(module))
    assert all(hasattr(module, attribute) for attribute in listed)
    assert not hasattr(module, "no_such_name")
    if "__getattr__" in vars(module):  # importing a submodule of the same name would replace it
        submodules = {found.name for found in pkgutil.iter_modules(getattr(module, "__path__", []))}
        assert all(getattr(module, both).__name__ == f"{name}.{both}" for both in listed & submodules)
