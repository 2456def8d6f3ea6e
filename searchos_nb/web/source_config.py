"""Sorts the `sources` setting into services, folders, files and URLs."""

import difflib
import ntpath
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from searchos_nb import pages
from searchos_nb.errors import BadInput
from searchos_nb.settings import ENV_FILE, SETTINGS_FILE, Settings
from searchos_nb.settings.keys import hide_in_url, redact
from searchos_nb.settings.layers import unread_sources
from searchos_nb.web.connectors import DATA_APIS, configured_services, service_catalogue
from searchos_nb.web.connectors.jina import Jina
from searchos_nb.web.connectors.ragflow import RAGFlow
from searchos_nb.web.urls import host_of, parse_host, port_of

_HAS_SHARES = os.name == "nt"


@dataclass(frozen=True, slots=True)
class SourceConfig:
    """The user's sources, by kind."""

    services: tuple[str, ...] = ()
    apis: tuple[str, ...] = ()  # services that have no search
    folders: tuple[Path, ...] = ()
    files: tuple[Path, ...] = ()
    urls: tuple[str, ...] = ()

    @property
    def is_local(self) -> bool:
        """Whether every source is a folder or a file, so that nothing may be fetched from the web."""
        return bool(self.folders or self.files) and not (self.services or self.apis or self.urls)


def check_sources(settings: Settings) -> None:
    """Raise BadInput for a source, host or endpoint that cannot be used."""
    read_sources(settings)


def read_sources(settings: Settings) -> SourceConfig:
    """Sort the settings' sources by kind. Raises BadInput for a source, host or endpoint that cannot be used."""
    for host in (*settings.allow, *settings.block, *settings.headers):
        if not re.fullmatch(r"[\w.:-]+", parse_host(host)[0]):
            raise BadInput(f"{host!r} is not a host. Write it like example.org.")
    if unknown := sorted(settings.endpoints.keys() - {*service_catalogue(), *DATA_APIS, Jina.name}):
        raise BadInput(f"There is an endpoint for {unknown[0]!r}, but no service of that name.")
    if "sources" not in settings.model_fields_set:
        _refuse_unread_settings()
    services = []
    apis = []
    paths = []
    urls = []
    for source in settings.sources or configured_services(settings):
        if source.lower() in service_catalogue():
            services.append(_checked_service(source.lower(), settings))
        elif source.lower() in DATA_APIS:
            apis.append(source.lower())
        elif source.lower().startswith(("http://", "https://")):
            urls.append(_checked_url(source))
        else:
            paths.append(_checked_path(source))
    return SourceConfig(
        services=tuple(dict.fromkeys(services)),
        apis=tuple(dict.fromkeys(apis)),
        folders=tuple(path for path in dict.fromkeys(paths) if path.is_dir()),
        files=tuple(path for path in dict.fromkeys(paths) if not path.is_dir()),
        urls=tuple(dict.fromkeys(urls)),
    )


def local_path_of(url: str) -> Path:
    """The file that a file:// URL leads to, with its symbolic links followed."""
    return Path(os.path.realpath(file_name_of(url)))


def file_name_of(url: str) -> str:
    """The path in a file:// URL, with the server of a Windows share. No disk is touched."""
    parts = urlsplit(url)
    on_a_share = _HAS_SHARES and parts.netloc not in ("", "localhost")
    return url2pathname(f"//{parts.netloc}{parts.path}" if on_a_share else parts.path)


def drive_of(url: str) -> str:
    """The Windows drive or share that a file:// URL is on. Elsewhere, the host that it names, if any."""
    return ntpath.splitdrive(file_name_of(url))[0].lower() if _HAS_SHARES else urlsplit(url).netloc


def is_hidden(name: str) -> bool:
    """Whether a file or folder of this name is a program's own, and so none of the user's documents."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "node_modules")  # "~$" marks Office's lock files


def is_public_service(source: str) -> bool:
    """Whether naming this source lets queries leave the user's own machines."""
    return source.lower() in service_catalogue() and source.lower() != RAGFlow.name


def _refuse_unread_settings() -> None:
    """Raise BadInput if a settings file that is not being read would have kept the work off the web."""
    for file, sources in unread_sources():
        if not any(is_public_service(source.strip()) for source in sources):
            raise BadInput(
                f"{file} keeps the work to private sources, but only {SETTINGS_FILE} and {ENV_FILE} in {Path.cwd()} "
                f"are read. Put the settings there, or name the sources. An empty {SETTINGS_FILE} searches the web."
            )


def _checked_service(name: str, settings: Settings) -> str:
    if needs := service_catalogue()[name](settings).needs:
        raise BadInput(f"The source {name} needs {needs}. Set that in the environment or in .env.")
    return name


def _checked_url(source: str) -> str:
    if not (host_of(source) and port_of(source)):
        raise BadInput(f"The source {redact(source)!r} is not a valid URL.")
    if "@" in urlsplit(source).netloc:
        raise BadInput(f"The URL on {host_of(source)} holds a login, which citations would show. Use `headers` for it.")
    return source


def _checked_path(source: str) -> Path:
    try:
        path = local_path_of(source) if source.startswith("file:") else Path(source).expanduser().resolve()
        is_folder = path.is_dir()
        is_file = path.is_file()
    except (OSError, ValueError, RuntimeError) as error:
        raise BadInput(f"The source {source!r} cannot be opened: {error}.") from None
    if not source.strip() or not (is_folder or is_file):
        close = difflib.get_close_matches(source.lower(), service_catalogue(), n=1, cutoff=0.75)
        hint = f"Did you mean {close[0]!r}?" if close else f"Services: {', '.join(service_catalogue())}."
        raise BadInput(f"The source {hide_in_url(source)!r} is no service, folder, file or http(s):// URL. {hint}")
    if is_file and path.suffix.lower() not in pages.SUFFIXES:
        raise BadInput(f"Cannot read {path.name}. Save it as one of: {', '.join(sorted(pages.SUFFIXES))}.")
    return path
