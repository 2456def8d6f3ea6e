"""Sorts the `sources` setting into services, folders, files and URLs."""

import difflib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from searchos_nb.errors import BadInput
from searchos_nb.pages import SUFFIXES
from searchos_nb.settings import Settings
from searchos_nb.web.sources import DATA_APIS, catalogue, configured
from searchos_nb.web.sources.jina import Jina
from searchos_nb.web.urls import host_of, port_of, read_host


@dataclass(frozen=True, slots=True)
class Given:
    services: tuple[str, ...] = ()
    apis: tuple[str, ...] = ()  # services that have no search
    folders: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()
    urls: tuple[str, ...] = ()

    @property
    def is_local(self) -> bool:
        return bool(self.folders or self.files) and not (self.services or self.apis or self.urls)


def check_sources(settings: Settings) -> None:
    """Raise BadInput for a source, host or endpoint that cannot be used."""
    read_sources(settings)


def read_sources(settings: Settings) -> Given:
    for host in (*settings.allow, *settings.block, *settings.headers):
        if not re.fullmatch(r"[\w.:-]+", read_host(host)[0]):
            raise BadInput(f"{host!r} is not a host. Write it like example.org.")
    if unknown := sorted(settings.endpoints.keys() - {*catalogue(), *DATA_APIS, Jina.name}):
        raise BadInput(f"There is an endpoint for {unknown[0]!r}, but no service of that name.")
    services, apis, paths, urls = [], [], [], []
    for source in settings.sources or configured(settings):
        if source.lower() in catalogue():
            services.append(_service(source.lower(), settings))
        elif source.lower() in DATA_APIS:
            apis.append(source.lower())
        elif source.lower().startswith(("http://", "https://")):
            urls.append(_url(source))
        else:
            paths.append(_path(source))
    return Given(
        services=tuple(dict.fromkeys(services)),
        apis=tuple(dict.fromkeys(apis)),
        folders=tuple(path for path in dict.fromkeys(paths) if path.is_dir()),
        files=tuple(path for path in dict.fromkeys(paths) if not path.is_dir()),
        urls=tuple(dict.fromkeys(urls)),
    )


def path_of(url: str) -> Path:
    """The file that a file:// URL leads to, with its symbolic links followed."""
    return Path(os.path.realpath(url2pathname(urlsplit(url).path)))


def _service(name: str, settings: Settings) -> str:
    if needs := catalogue()[name](settings).needs:
        raise BadInput(f"The source {name} needs {needs}. Set that in the environment or in .env.")
    return name


def _url(source: str) -> str:
    if not (host_of(source) and port_of(source)):
        raise BadInput(f"The source {source!r} is not a valid URL.")
    if "@" in urlsplit(source).netloc:
        raise BadInput(f"The URL on {host_of(source)} holds a login, which citations would show. Use `headers` for it.")
    return source


def _path(source: str) -> Path:
    try:
        path = path_of(source) if source.startswith("file:") else Path(source).expanduser().resolve()
        is_folder, is_file = path.is_dir(), path.is_file()
    except (OSError, ValueError, RuntimeError) as error:
        raise BadInput(f"The source {source!r} cannot be opened: {error}.") from None
    if not source.strip() or not (is_folder or is_file):
        close = difflib.get_close_matches(source.lower(), catalogue(), n=1, cutoff=0.75)
        hint = f"Did you mean {close[0]!r}?" if close else f"Services: {', '.join(catalogue())}."
        raise BadInput(f"The source {source!r} is no service, folder, file or http(s):// URL. {hint}")
    if is_file and path.suffix.lower() not in SUFFIXES:
        raise BadInput(f"Cannot read {path.name}. Save it as one of: {', '.join(sorted(SUFFIXES))}.")
    return path
