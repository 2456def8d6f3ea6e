"""Sends one HTTP request, to the address that was checked and within limits of size and time.

How this machine reaches the network is worked out here too: its proxies, name look-ups and certificates.
"""

import asyncio
import ipaddress
import os
import re
import socket
import ssl
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import certifi
import h2.exceptions
import httpcore
import httpx
import truststore

from searchos_nb.errors import WebError
from searchos_nb.pages.limits import MAX_BYTES
from searchos_nb.web.guard import AddressGuard
from searchos_nb.web.urls import host_of, is_private_host

MAX_SECONDS = 90.0
_TIMEOUT = httpx.Timeout(30, connect=10, pool=None)
_CONNECTIONS = 100
_FORBIDDEN_IN_HEADERS = re.compile(rb"[\0\r\n]")
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

CERTIFICATE_ADVICE = "If your network inspects TLS, set SSL_CERT_FILE to a file that holds its root certificate."

# Elsewhere the system's certificates are files, which truststore would read again for each connection.
_SYSTEM_VERIFIES = sys.platform in ("darwin", "win32")
_FAKE_IPS = ipaddress.ip_network("198.18.0.0/15")
_PUBLIC_NAME = "example.com"


class NoConnection(WebError):
    """No connection was made, or no answer came in time. It is retried less, since each try is slow or futile."""


class HttpTransport:
    """Holds the connections, direct or through a proxy, and sends single requests over them."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._pools: dict[str | None, httpx.AsyncHTTPTransport] = {}  # by proxy

    async def send(self, request: httpx.Request) -> httpx.Response:
        """Send a request, and give its reply read and decompressed. Redirects are left to the caller, to check."""
        host = request.url.netloc.decode()
        proxy = proxy_for(str(request.url))
        if any(_FORBIDDEN_IN_HEADERS.search(name + value) for name, value in request.headers.raw):
            raise WebError(f"A header or key for {host} holds characters that HTTP forbids.", "bad_request")
        request.extensions["timeout"] = _TIMEOUT.as_dict()
        try:
            async with asyncio.timeout(MAX_SECONDS):
                reply = await self._pool(proxy).handle_async_request(request)
                try:
                    body = await _read_body(reply, host)
                except BaseException:
                    # httpcore does not cancel an HTTP/2 stream, whose unread data would then stall the connection.
                    await reply.extensions["network_stream"].aclose()
                    raise
                finally:
                    await reply.aclose()
        except (TimeoutError, httpx.TimeoutException):
            raise NoConnection(f"{host} did not answer in time.") from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            raise _connection_error(error, host, proxy) from None
        except (httpx.TransportError, OSError, h2.exceptions.H2Error):  # their messages may quote a key
            raise WebError(f"{host} broke off the connection.") from None
        headers = [pair for pair in reply.headers.raw if pair[0].lower() != b"content-encoding"]
        return httpx.Response(reply.status_code, headers=headers, content=body, request=request)

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def _pool(self, proxy: str | None) -> httpx.AsyncHTTPTransport:
        if proxy not in self._pools:
            try:
                tls = tls_context()
                pool = (
                    httpx.AsyncHTTPTransport(tls, http2=True, proxy=proxy)
                    if proxy
                    else _DirectTransport(self._guard, tls)
                )
            except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
                hint = "Check HTTP_PROXY, HTTPS_PROXY and SSL_CERT_FILE; a SOCKS proxy needs httpx[socks]."
                raise WebError(f"Cannot set up connections ({type(error).__name__}). {hint}", "bad_request") from None
            self._pools[proxy] = pool
        return self._pools[proxy]


class _DirectTransport(httpx.AsyncHTTPTransport):
    """A transport without a proxy, whose connections are guarded.

    httpx offers no way to choose the network backend, so this gives it a pool that has ours.
    """

    def __init__(self, guard: AddressGuard, tls: ssl.SSLContext) -> None:
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=tls,
            http2=True,  # Wikimedia is reported to refuse httpx over HTTP/1.1
            max_connections=_CONNECTIONS,
            max_keepalive_connections=_CONNECTIONS // 5,
            keepalive_expiry=5,
            network_backend=_GuardedNetworkBackend(guard),
        )


class _GuardedNetworkBackend(httpcore.AsyncNetworkBackend):
    """Connects only to addresses that the guard permits.

    A name is resolved once, so that it cannot point elsewhere between the check and the connection.
    """

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109 (httpcore's signature)
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        addresses = await resolve_host(host)
        if not addresses:
            raise httpcore.ConnectError("its name does not resolve")
        if not is_private_host(host) and await is_fake_ip(addresses[0]):
            addresses = addresses[:1]  # the others are not vouched for
        elif private := next(filter(is_private_host, addresses), None):
            self._guard.check_resolved(host.rstrip("."), port, private)
        backend = httpcore.AnyIOBackend()
        *preferred, last_resort = addresses
        for address in preferred[:2]:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await backend.connect_tcp(address, port, timeout)
        return await backend.connect_tcp(last_resort, port, timeout)


def _connection_error(error: Exception, place: str, proxy: str | None) -> NoConnection:
    if fault := certificate_fault(error):
        return NoConnection(f"The certificate of {place} is not trusted ({fault}). {CERTIFICATE_ADVICE}")
    if not proxy:
        return NoConnection(f"Could not connect to {place} ({error}). Check the network and any proxy.")
    through = f"through the proxy at {httpx.URL(proxy).netloc.decode()}"
    return NoConnection(f"Could not connect to {place} {through} ({error}). Check HTTPS_PROXY and HTTP_PROXY.")


async def _read_body(reply: httpx.Response, host: str) -> bytes:
    """Read and decompress a reply's body. Raises WebError if it is over the size limit."""
    declared = reply.headers.get("Content-Length", "")
    _check_size(int(declared) if declared.isdecimal() else 0, host)
    body = bytearray()
    async for chunk in reply.aiter_raw():
        body += chunk
        _check_size(len(body), host)
    # The bytes decide, since some services compress without saying so.
    if body.startswith(_GZIP_MAGIC) or (body and reply.headers.get("Content-Encoding") == "deflate"):
        return await asyncio.to_thread(_inflate, body, host)
    return bytes(body)


def _inflate(packed: bytearray, host: str) -> bytes:
    """Decompress a body up to the size limit. httpx's own decoder has none, so a small reply could fill the memory."""
    decoder = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        body = decoder.decompress(packed, MAX_BYTES + 1)
    except zlib.error:
        body = b""
    _check_size(len(body), host)
    if not decoder.eof:
        raise WebError(f"{host} sent a damaged reply.")
    return body


def _check_size(size: int, host: str) -> None:
    if size > MAX_BYTES:
        raise WebError(f"The reply from {host} is larger than the limit of {MAX_BYTES:,} bytes.", "too_large")


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system names for a URL."""
    proxies = getproxies()
    parsed = httpx.URL(url)
    proxy = proxies.get(parsed.scheme) or proxies.get("all")
    # A proxy's loopback is not the one that the user meant.
    if not proxy or host_of(url) in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parsed.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def resolve_host(host: str) -> list[str]:
    """A host's addresses, or [] if it has none. IPv4 goes first, since a broken IPv6 fails only by timing out."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return [str(entry[4][0]) for entry in sorted(found, key=lambda entry: entry[0] != socket.AF_INET)]


async def is_fake_ip(address: str) -> bool:
    """Whether an address is a placeholder from a proxy that answers for DNS, such as Clash, Surge or sing-box.

    Some networks have real machines in that range, so it counts only if a well-known name resolves there too.
    """
    if ipaddress.ip_address(address) not in _FAKE_IPS:
        return False
    return any(ipaddress.ip_address(other) in _FAKE_IPS for other in await resolve_host(_PUBLIC_NAME))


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
