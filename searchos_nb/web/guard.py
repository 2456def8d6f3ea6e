"""Decides where a request may go. Every address passes here, whether a link, a redirect or a model gave it."""

from collections.abc import Iterable
from pathlib import Path

import httpx

from searchos_nb import pages
from searchos_nb.errors import WebError
from searchos_nb.settings import Settings
from searchos_nb.web.source_config import SourceConfig, drive_of, is_hidden, local_path_of
from searchos_nb.web.urls import host_of, is_private_host, on_host, parse_host, port_of


class AddressGuard:
    """Checks addresses against the user's sources and host lists. Each `check_` method raises WebError to refuse."""

    def __init__(self, settings: Settings, sources: SourceConfig, endpoints: Iterable[str]) -> None:
        self._settings = settings
        self._sources = sources
        self._named_hosts = {(host_of(url), port_of(url)) for url in (*sources.urls, *endpoints)}
        self._named_hosts |= {parse_host(host) for host in settings.allow}
        self.blocked: tuple[str, ...] = ()  # on top of settings.block

    def check_url(self, url: str) -> None:
        """Raise unless this is a page or a file that may be read."""
        if url.startswith("file:"):
            return self._check_file(url)
        if url.startswith("ragflow:"):
            return None  # never fetched: it opens only from text that a search gave
        return self.check_page(url)

    def check_page(self, url: str) -> None:
        """Raise unless this is a web page that may be read."""
        self.check_address(url)
        allow = self._settings.allow
        if allow and not any(on_host(url, host) for host in allow):
            raise _refusal(f"{host_of(url)} is not among the allowed hosts.")
        if self._sources.is_local and not allow:
            raise _refusal(f"{host_of(url)} is not opened, since every source is local.")

    def check_address(self, url: str) -> None:
        """Raise for a URL that is malformed, blocked, or private and not named by the user.

        This is the part of the check that holds for search services too, to which `allow` does not apply.
        """
        try:
            parsed = httpx.URL(url)
            host = parsed.host and parsed.raw_host.decode().rstrip(".").lower()  # `host` fails on bad punycode
        except (httpx.InvalidURL, ValueError):
            raise _refusal(f"{url[:200]!r} is not a valid URL.") from None
        if parsed.scheme not in ("http", "https"):
            raise _refusal(f"{url[:200]!r} is not an http:// or https:// URL.")
        # What is checked below must be what httpx connects to.
        if not host or host != host_of(url) or not port_of(url) or parsed.userinfo:
            raise _refusal(f"The URL on {host!r} is malformed or holds a login.")
        if self.is_blocked(url):
            raise _refusal(f"{host} is blocked.")
        if is_private_host(host) and not self.is_named_by_user(host, port_of(url)):
            raise _refusal(f"{host} is a private address. To reach it, name it in `sources` or `allow`.")

    def check_resolved(self, host: str, port: int, private_address: str) -> None:
        """Raise for a host that has resolved to a private address, unless the user named it."""
        if not self.is_named_by_user(host, port):
            raise _refusal(
                f"{host} resolves to the private address {private_address}. To reach it, name it in `sources` or "
                "`allow`. If a proxy or VPN makes up such addresses, set HTTPS_PROXY and HTTP_PROXY to it."
            )

    def is_named_by_user(self, host: str, port: int | None) -> bool:
        """Whether the user named this host and port: as a source, as an endpoint or in `allow`."""
        return (host, port) in self._named_hosts or (host, None) in self._named_hosts

    def is_blocked(self, url: str) -> bool:
        """Whether the URL's host is blocked, by the settings or during the session."""
        return any(on_host(url, host) for host in (*self._settings.block, *self.blocked))

    def permits(self, url: str) -> bool:
        """Whether `check_url` would let the URL through."""
        try:
            self.check_url(url)
        except WebError:
            return False
        return True

    def _is_source_document(self, path: Path) -> bool:
        """Whether a resolved path is one of the user's documents."""
        if path in self._sources.files:
            return True
        is_readable = path.suffix.lower() in pages.SUFFIXES
        return is_readable and any(self._is_visible_in(folder, path) for folder in self._sources.folders)

    def _is_visible_in(self, folder: Path, path: Path) -> bool:
        """Whether a path lies in a folder, outside the workspace and with no hidden part."""
        home = self._settings.home
        if not path.is_relative_to(folder) or (path.is_relative_to(home) and not folder.is_relative_to(home)):
            return False  # our own exports are no source
        return not any(is_hidden(part) for part in path.parts[len(folder.parts) :])

    def _check_file(self, url: str) -> None:
        drives = {drive_of(path.as_uri()) for path in (*self._sources.folders, *self._sources.files)}
        try:
            # Merely following a path on a stranger's share would have Windows sign in there.
            permitted = drive_of(url) in drives and self._is_source_document(local_path_of(url))
        except (ValueError, OSError):
            permitted = False
        if not permitted:
            raise _refusal(f"{url[:200]} is not among the documents that were named as sources.")


def _refusal(message: str) -> WebError:
    return WebError(message, "refused")
