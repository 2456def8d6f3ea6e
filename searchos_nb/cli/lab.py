"""`lab`: JupyterLab on the example notebooks."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from searchos_nb.cli import terminal
from searchos_nb.errors import StorageError
from searchos_nb.session.sample import example_notebooks

FIRST = "quickstart.ipynb"


def add_commands(commands: terminal.Commands) -> None:
    lab = commands.add_parser(
        "lab",
        help="copy the example notebooks here, and open JupyterLab",
        epilog="Options after `--` go to JupyterLab: searchos lab -- --no-browser --port 9000",
    )
    lab.add_argument("--folder", type=Path, default=Path(), help="where to copy them, and to work")
    lab.add_argument("jupyter", nargs="*", help=argparse.SUPPRESS)
    lab.set_defaults(perform=_lab)


def _lab(options: argparse.Namespace) -> int:
    folder, examples = options.folder.expanduser().resolve(), example_notebooks()
    if examples and examples[0].is_relative_to(folder):  # a checkout has them already
        first = examples[0].with_name(FIRST).relative_to(folder)
    else:
        first = Path(FIRST)
        _copy(examples, folder)
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}"]
    command += [f"--LabApp.default_url=/lab/tree/{quote(first.as_posix())}", *options.jupyter]
    with subprocess.Popen(command) as jupyter:
        signal.signal(signal.SIGTERM, lambda *_: jupyter.terminate())
        while True:
            with suppress(KeyboardInterrupt):  # JupyterLab gets it too, and asks before it stops
                return jupyter.wait()


def _copy(examples: list[Path], folder: Path) -> None:
    """A notebook of the same name is the user's by now, and stays as it is."""
    new = [example for example in examples if not os.path.lexists(folder / example.name)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for example in new:
            shutil.copyfile(example, folder / example.name)
    except OSError as error:
        raise StorageError(f"Could not write in {folder}: {error.strerror}. Name another with --folder.") from error
    if new:
        terminal.say(f"Copied {', '.join(example.name for example in new)} to {folder}.")
