"""The files that come with the package: a few pages to try it on, and the example notebooks."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def sample() -> Path:
    """A folder of sample pages about Swiss lakes. Pass it as `sources` to research with no key and no network."""
    return _shipped("sample", in_checkout="datasets/sample")


def example_notebooks() -> list[Path]:
    """Those on evaluation are left out: they need the `eval` folder of a checkout."""
    notebooks = _shipped("notebooks", in_checkout="notebooks").glob("*.ipynb")
    return sorted(path for path in notebooks if not path.name.startswith("evaluation"))


def _shipped(name: str, in_checkout: str) -> Path:
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / in_checkout
