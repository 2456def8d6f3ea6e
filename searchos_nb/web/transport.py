"""One HTTP exchange: to the address that was checked, and within limits of size and time."""

import asyncio
import os
import socket
import ssl
import zlib
from collections.abc import Iterable
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from searchos_nb.errors import WebError
from searchos_nb.pages.limits import MAX_BYTES
from searchos_nb.web.guard import Guard, is_private
from searchos_nb.web.urls import host_of

MAX_SECONDS = 90.0
_TIMEOUT = httpx.Timeout(30, connect=10, pool=None)
_CONNECTIONS = 100
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class NoConnection(WebError):
    """A failure that is slow to show or unlikely to pass, and so is retried less."""


class Transport:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._pools: dict[str | None, httpx.AsyncHTTPTransport] = {}  # by proxy

    async def send(self, request: httpx.Request) -> httpx.Response:
        """The reply, read and decompressed. Redirects are left to the caller, which must check each."""
        host = request.url.host
        request.extensions["timeout"] = _TIMEOUT.as_dict()
        try:
            async with asyncio.timeout(MAX_SECONDS):
                reply = await self._pool(request.url).handle_async_request(request)
                try:
                    body = await _read(reply, host)
                finally:
                    await reply.aclose()
        except (TimeoutError, httpx.TimeoutException):
            raise NoConnection(f"{host} did not answer in time.") from None
        except httpx.ProxyError as error:
            raise NoConnection(f"The proxy could not reach {host} ({error}).") from None
        except httpx.ConnectError as error:
            raise NoConnection(f"Could not connect to {host} ({error}). Check the network and any proxy.") from None
        except httpx.LocalProtocolError:  # its message would quote the header, which may be a key
            raise WebError(f"A header or key for {host} holds characters that HTTP forbids.", "bad_request") from None
        except (httpx.TransportError, OSError):
            raise WebError(f"{host} broke off the connection.") from None
        headers = [pair for pair in reply.headers.raw if pair[0].lower() != b"content-encoding"]
        return httpx.Response(reply.status_code, headers=headers, content=body, request=request)

    async def aclose(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def _pool(self, url: httpx.URL) -> httpx.AsyncHTTPTransport:
        proxy = _proxy_for(url)
        if proxy not in self._pools:
            try:
                tls = _tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
                pool = httpx.AsyncHTTPTransport(tls, proxy=proxy) if proxy else _Direct(self._guard, tls)
            except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
                hint = "Check HTTP_PROXY, HTTPS_PROXY and SSL_CERT_FILE; a SOCKS proxy needs httpx[socks]."
                raise WebError(f"Cannot set up connections ({type(error).__name__}). {hint}", "bad_request") from None
            self._pools[proxy] = pool
        return self._pools[proxy]


class _Direct(httpx.AsyncHTTPTransport):
    """httpx offers no way to choose the network backend, so this gives it a pool that has ours."""

    def __init__(self, guard: Guard, tls: ssl.SSLContext) -> None:
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=tls,
            max_connections=_CONNECTIONS,
            max_keepalive_connections=_CONNECTIONS // 5,
            keepalive_expiry=5,
            network_backend=_CheckedNetwork(guard),
        )


class _CheckedNetwork(httpcore.AsyncNetworkBackend):
    """Resolves a name once, so that it cannot point elsewhere between the check and the connection."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109 (httpcore's signature)
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        addresses = await resolve(host)
        if not addresses:
            raise httpcore.ConnectError("its name does not resolve")
        if any(map(is_private, addresses)):
            self._guard.check_named(host.rstrip("."), port)
        for address in addresses[:-1][:2]:
            try:
                return await httpcore.AnyIOBackend().connect_tcp(address, port, timeout)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await httpcore.AnyIOBackend().connect_tcp(addresses[-1], port, timeout)


async def resolve(host: str) -> list[str]:
    """IPv4 goes first: where IPv6 is half set up, it fails only by timing out."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return [str(entry[4][0]) for entry in sorted(found, key=lambda entry: entry[0] != socket.AF_INET)]


@cache
def _tls(cert_file: str | None, cert_dir: str | None) -> ssl.SSLContext:
    """httpx reads the two variables itself. They are arguments so that a change in them is noticed."""
    return httpx.create_ssl_context()


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    # A proxy's loopback is not the one that the user meant.
    if not proxy or host_of(str(url)) in ("localhost", "127.0.0.1", "::1") or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def _read(reply: httpx.Response, host: str) -> bytes:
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
    """httpx's own decoder has no limit, so a small reply could fill the memory."""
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
