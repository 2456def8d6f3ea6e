"""The name that users import, load as an IPython extension, and run as `python -m searchos`."""

from searchos_nb import *  # noqa: F403
from searchos_nb import __all__ as __all__

if __name__ == "__main__":
    from searchos_nb.cli import main

    raise SystemExit(main())
