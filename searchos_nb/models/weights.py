"""A small model's files, from a folder, the Hugging Face cache or a download."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from searchos_nb.errors import ModelError

Progress = Callable[[int, int], None]  # bytes so far, and in all

CONFIG, WEIGHTS = "config.json", "model.safetensors"
PATIENCE = 10  # seconds, to learn whether the hub can be reached at all


def is_folder(name: str) -> bool:
    """Rather than a name on huggingface.co."""
    return name.startswith((".", "~")) or Path(name).is_absolute() or Path(name).is_dir()


def locate(name: str, vocabulary: tuple[str, ...], on_progress: Progress | None) -> Path:
    """The folder that holds the model. Makes no connection if it is already on this machine."""
    files = (CONFIG, *vocabulary, WEIGHTS)
    if is_folder(name):
        folder = Path(name).expanduser()
        if not folder.is_dir():
            raise ModelError(f"There is no model folder {folder}. Check SEARCHOS_READER.", "missing")
        if absent := [file for file in files if not (folder / file).is_file()]:
            raise ModelError(f"The model folder {folder} lacks {' and '.join(absent)}. Copy it whole.", "missing")
        return folder

    from huggingface_hub import try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(name, file) for file in files]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        return _download(name, files, on_progress)
    except Exception as error:  # the hub's client raises errors of the disk, of its own and of its HTTP library
        raise ModelError(
            f"Could not download the model {name} ({' '.join(str(error).split())[:160].rstrip('.')}). Check the "
            "connection to huggingface.co, set SEARCHOS_READER to a folder that holds it, or set SEARCHOS_MODEL.",
            "unreachable",
        ) from error


def _download(name: str, files: tuple[str, ...], on_progress: Progress | None) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from tqdm import tqdm

    done = 0

    class Report(tqdm):  # type: ignore[type-arg]
        """Takes the place of the hub's progress bar, and draws nothing."""

        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            nonlocal done
            self.n += n or 0
            # The other files are too small to show. The weights may have two bars, for the network and the disk.
            if on_progress and self.total == total and self.n > done:
                done = min(int(self.n), total)
                on_progress(done, total)

    log = logging.getLogger("huggingface_hub")
    level = log.level
    log.setLevel(logging.ERROR)  # its warnings would land in whichever cell ran last
    try:
        # One plain request first: the download would retry for half a minute before it said that there is no network.
        total = get_hf_file_metadata(hf_hub_url(name, WEIGHTS), timeout=PATIENCE).size or 0
        if on_progress:
            on_progress(0, total)
        paths = [hf_hub_download(name, file, tqdm_class=Report) for file in files]
    finally:
        log.setLevel(level)
    if on_progress:
        on_progress(total, total)
    return Path(paths[0]).parent
