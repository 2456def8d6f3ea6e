"""The commands that start a server: `lab` for JupyterLab on the example notebooks, and `mcp` for assistants."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from searchos_nb.cli import options, terminal
from searchos_nb.errors import BadInput, StorageError
from searchos_nb.session.sample import example_notebooks

FIRST_NOTEBOOK = "quickstart.ipynb"


def configure_lab(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos lab`, which opens the examples in JupyterLab."""
    parser.epilog = "Options after `--` go to JupyterLab: searchos lab -- --no-browser --port 9000"
    parser.add_argument("--folder", type=Path, default=Path(), help="where to copy them, and to work")
    parser.add_argument("jupyter", nargs="*", help=argparse.SUPPRESS)
    parser.set_defaults(handler=_handle_lab)


def _handle_lab(args: argparse.Namespace) -> int:
    folder = args.folder.expanduser().resolve()
    examples = example_notebooks()
    if examples and examples[0].is_relative_to(folder):  # a checkout has them already
        first = examples[0].with_name(FIRST_NOTEBOOK).relative_to(folder)
    else:
        first = Path(FIRST_NOTEBOOK)
        _copy_examples(examples, folder)
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}"]
    command += [f"--LabApp.default_url=/lab/tree/{quote(first.as_posix())}", *args.jupyter]
    with subprocess.Popen(command) as jupyter:
        signal.signal(signal.SIGTERM, lambda *_: jupyter.terminate())
        while True:
            with suppress(KeyboardInterrupt):  # JupyterLab gets it too, and asks before it stops
                return jupyter.wait()


def _copy_examples(examples: list[Path], folder: Path) -> None:
    """Copy the examples that the folder lacks. A notebook of the same name is the user's by now, and stays."""
    new = [example for example in examples if not os.path.lexists(folder / example.name)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for example in new:
            shutil.copyfile(example, folder / example.name)
    except OSError as error:
        raise StorageError(f"Could not write in {folder}: {error.strerror}. Name another with --folder.") from error
    if new:
        terminal.print_stderr(f"Copied {', '.join(example.name for example in new)} to {folder}.")


def configure_mcp(parser: argparse.ArgumentParser) -> None:
    """Set up the arguments and the handler of `searchos mcp`, which starts the server for assistants."""
    parser.add_argument(
        "--folder",
        dest="folders",
        metavar="FOLDER",
        action="append",
        default=[],
        help="one that the assistant may read and export to; may be repeated. The first becomes the working folder",
    )
    options.add_source_options(parser)
    options.add_model_options(parser)
    options.add_budget_options(
        parser, "Hard limits on all that assistants start in one day; --seconds is for each session."
    )
    parser.set_defaults(handler=_handle_mcp)


def _existing_folder(name: str) -> Path:
    if not (name and (folder := Path(name).expanduser()).is_dir()):
        raise BadInput(f"{name!r} is not a folder. Make it first, or name another with --folder.")
    return folder.resolve()


def _handle_mcp(args: argparse.Namespace) -> int:
    if not find_spec("mcp"):
        raise BadInput('The server needs the `mcp` extra. In the searchos folder, run: pip install ".[mcp]"')
    from searchos_nb.mcp import serve

    if folders := list(map(_existing_folder, args.folders)):
        os.chdir(folders[0])  # an assistant starts its servers anywhere, and settings are read from here
    chosen = options.source_settings(args) | options.model_settings(args)
    serve(folders, **chosen, budget=options.budget_of(args))
    return 0
