"""Decides where a request may go. Links, redirects and models all pass through here."""

import ipaddress
import socket
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from searchos_nb.errors import WebError
from searchos_nb.pages import SUFFIXES
from searchos_nb.settings import Settings
from searchos_nb.web.given import Given, path_of
from searchos_nb.web.urls import host_of, on_host, port_of, read_host

_LOCAL_NAMES = (".localhost", ".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".arpa")
_IPV4_INSIDE = (ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96"))


def is_private(host: str) -> bool:
    """Whether a host is, on its face, off the public internet. Nothing is resolved."""
    try:
        # inet_aton reads "0x7f.1" and "2130706433" as the system's resolver would.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return "." not in host or "%" in host or host.endswith(_LOCAL_NAMES)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return True
        if any(address in network for network in _IPV4_INSIDE):
            address = ipaddress.IPv4Address(address.packed[-4:])
        else:
            address = address.ipv4_mapped or address.sixtofour or address
    return not address.is_global or address.is_multicast


class Guard:
    def __init__(self, settings: Settings, given: Given, endpoints: Iterable[str]) -> None:
        self._settings = settings
        self._given = given
        self._named = {(host_of(url), port_of(url)) for url in (*given.urls, *endpoints)}
        self._named |= {read_host(host) for host in settings.allow}
        self.blocked: tuple[str, ...] = ()  # on top of settings.block

    def check(self, url: str) -> None:
        """Raise unless this is a page or a file that may be read."""
        if url.startswith("file:"):
            return self._check_file(url)
        if url.startswith("ragflow:"):
            return None  # never fetched: it opens only from text that a search gave
        return self.check_page(url)

    def check_page(self, url: str) -> None:
        self.check_address(url)
        allow = self._settings.allow
        if allow and not any(on_host(url, host) for host in allow):
            raise _refusal(f"{host_of(url)} is not among the allowed hosts.")
        if self._given.is_local and not allow:
            raise _refusal(f"{host_of(url)} is not opened, since every source is local.")

    def check_address(self, url: str) -> None:
        """The part of the check that holds for search services too, to which `allow` does not apply."""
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
        if self.blocks(url):
            raise _refusal(f"{host} is blocked.")
        if is_private(host):
            self.check_named(host, port_of(url))

    def check_named(self, host: str, port: int | None) -> None:
        if not self.is_named(host, port):
            raise _refusal(f"{host} is a private address. To reach it, name it in `sources` or `allow`.")

    def is_named(self, host: str, port: int | None) -> bool:
        return (host, port) in self._named or (host, None) in self._named

    def blocks(self, url: str) -> bool:
        return any(on_host(url, host) for host in (*self._settings.block, *self.blocked))

    def permits(self, url: str) -> bool:
        try:
            self.check(url)
        except WebError:
            return False
        return True

    def shows(self, path: Path) -> bool:
        """Whether a resolved path is one of the user's documents."""
        if path in self._given.files:
            return True
        return path.suffix.lower() in SUFFIXES and any(self._holds(folder, path) for folder in self._given.folders)

    def _holds(self, folder: Path, path: Path) -> bool:
        home = self._settings.home
        if not path.is_relative_to(folder) or (path.is_relative_to(home) and not folder.is_relative_to(home)):
            return False  # our own exports are no source
        return not any(is_hidden(part) for part in path.parts[len(folder.parts) :])

    def _check_file(self, url: str) -> None:
        try:
            shown = not urlsplit(url).netloc and self.shows(path_of(url))
        except ValueError:
            shown = False
        if not shown:
            raise _refusal(f"{url[:200]} is not among the documents that were named as sources.")


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "node_modules")  # "~$" marks Office's lock files


def _refusal(message: str) -> WebError:
    return WebError(message, "refused")
