"""Decides where a request may go, and how this machine reaches it. Links, redirects and models all pass here."""

import asyncio
import ipaddress
import os
import socket
import ssl
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import certifi
import httpx
import truststore

from searchos_nb import pages
from searchos_nb.errors import WebError
from searchos_nb.settings import Settings
from searchos_nb.web.source_config import SourceConfig, drive_of, is_hidden, local_path_of
from searchos_nb.web.urls import host_of, is_private_host, on_host, parse_host, port_of

CERTIFICATE_ADVICE = "If your network inspects TLS, set SSL_CERT_FILE to a file that holds its root certificate."

# Elsewhere the system's certificates are files, which truststore would read again for each connection.
_SYSTEM_VERIFIES = sys.platform in ("darwin", "win32")
_FAKE_IPS = ipaddress.ip_network("198.18.0.0/15")
_PUBLIC_NAME = "example.com"


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system names for a URL."""
    proxies, parsed = getproxies(), httpx.URL(url)
    proxy = proxies.get(parsed.scheme) or proxies.get("all")
    # A proxy's loopback is not the one that the user meant.
    if not proxy or host_of(url) in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parsed.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def resolve(host: str) -> list[str]:
    """A host's addresses, or [] if it has none. IPv4 goes first, since a broken IPv6 fails only by timing out."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return [str(entry[4][0]) for entry in sorted(found, key=lambda entry: entry[0] != socket.AF_INET)]


async def is_fake_ip(address: str) -> bool:
    """Whether a name's address only stands for it, in a proxy such as Clash, Surge or sing-box that answers for DNS.

    Some networks have real machines in that range, so it counts only if a well-known name resolves there too.
    """
    if ipaddress.ip_address(address) not in _FAKE_IPS:
        return False
    return any(ipaddress.ip_address(other) in _FAKE_IPS for other in await resolve(_PUBLIC_NAME))


def tls_context() -> ssl.SSLContext:
    """The certificates to trust: those in SSL_CERT_FILE or SSL_CERT_DIR, if either is set.

    Otherwise they are the system's, certifi's and those in REQUESTS_CA_BUNDLE.
    """
    return _tls_context(*map(os.environ.get, ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE")))


@cache
def _tls_context(file: str | None, folder: str | None, for_requests: str | None) -> ssl.SSLContext:
    if file or folder:
        return httpx.create_ssl_context()
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if _SYSTEM_VERIFIES else ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    if for_requests and Path(for_requests).is_file():
        context.load_verify_locations(for_requests)
    return context


def certificate_fault(error: BaseException | None) -> str | None:
    """What was wrong with the server's certificate, if that is what led to the error."""
    seen = set()
    while error and id(error) not in seen:
        if isinstance(error, ssl.SSLCertVerificationError):
            return str(getattr(error, "verify_message", None) or error)
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return None


class AddressGuard:
    """Checks addresses against the user's sources and host lists. Each `check` raises WebError to refuse."""

    def __init__(self, settings: Settings, sources: SourceConfig, endpoints: Iterable[str]) -> None:
        self._settings = settings
        self._sources = sources
        self._named_hosts = {(host_of(url), port_of(url)) for url in (*sources.urls, *endpoints)}
        self._named_hosts |= {parse_host(host) for host in settings.allow}
        self.blocked: tuple[str, ...] = ()  # on top of settings.block

    def check(self, url: str) -> None:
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
        if self.blocks(url):
            raise _refusal(f"{host} is blocked.")
        if is_private_host(host) and not self.is_named(host, port_of(url)):
            raise _refusal(f"{host} is a private address. To reach it, name it in `sources` or `allow`.")

    def check_resolved(self, host: str, port: int, private_address: str) -> None:
        """Raise for a host that has resolved to a private address, unless the user named it."""
        if not self.is_named(host, port):
            raise _refusal(
                f"{host} resolves to the private address {private_address}. To reach it, name it in `sources` or "
                "`allow`. If a proxy or VPN makes up such addresses, set HTTPS_PROXY and HTTP_PROXY to it."
            )

    def is_named(self, host: str, port: int | None) -> bool:
        """Whether the user named this host and port: as a source, as an endpoint or in `allow`."""
        return (host, port) in self._named_hosts or (host, None) in self._named_hosts

    def blocks(self, url: str) -> bool:
        return any(on_host(url, host) for host in (*self._settings.block, *self.blocked))

    def permits(self, url: str) -> bool:
        """Whether `check` would let the URL through."""
        try:
            self.check(url)
        except WebError:
            return False
        return True

    def shows(self, path: Path) -> bool:
        """Whether a resolved path is one of the user's documents."""
        if path in self._sources.files:
            return True
        return path.suffix.lower() in pages.SUFFIXES and any(
            self._holds(folder, path) for folder in self._sources.folders
        )

    def _holds(self, folder: Path, path: Path) -> bool:
        home = self._settings.home
        if not path.is_relative_to(folder) or (path.is_relative_to(home) and not folder.is_relative_to(home)):
            return False  # our own exports are no source
        return not any(is_hidden(part) for part in path.parts[len(folder.parts) :])

    def _check_file(self, url: str) -> None:
        drives = {drive_of(path.as_uri()) for path in (*self._sources.folders, *self._sources.files)}
        try:
            # Merely following a path on a stranger's share would have Windows sign in there.
            shown = drive_of(url) in drives and self.shows(local_path_of(url))
        except (ValueError, OSError):
            shown = False
        if not shown:
            raise _refusal(f"{url[:200]} is not among the documents that were named as sources.")


def _refusal(message: str) -> WebError:
    return WebError(message, "refused")
