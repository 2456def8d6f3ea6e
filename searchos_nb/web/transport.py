"""One HTTP exchange: to the address that was checked, and within limits of size and time."""

import asyncio
import re
import ssl
import zlib
from collections.abc import Iterable

import h2.exceptions
import httpcore
import httpx

from searchos_nb.errors import WebError
from searchos_nb.pages.limits import MAX_BYTES
from searchos_nb.web.guard import (
    CERTIFICATE_ADVICE,
    AddressGuard,
    certificate_fault,
    is_fake_ip,
    proxy_for,
    resolve,
    tls_context,
)
from searchos_nb.web.urls import is_private_host

MAX_SECONDS = 90.0
_TIMEOUT = httpx.Timeout(30, connect=10, pool=None)
_CONNECTIONS = 100
_FORBIDDEN_IN_HEADERS = re.compile(rb"[\0\r\n]")
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class NoConnection(WebError):
    """A failure that is slow to show or unlikely to pass, and so is retried less."""


class HttpTransport:
    """Holds the connections, direct or through a proxy, and sends single requests over them."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._pools: dict[str | None, httpx.AsyncHTTPTransport] = {}  # by proxy

    async def send(self, request: httpx.Request) -> httpx.Response:
        """Send a request, and give its reply read and decompressed. Redirects are left to the caller, to check."""
        host, proxy = request.url.netloc.decode(), proxy_for(str(request.url))
        if any(_FORBIDDEN_IN_HEADERS.search(name + value) for name, value in request.headers.raw):
            raise WebError(f"A header or key for {host} holds characters that HTTP forbids.", "bad_request")
        request.extensions["timeout"] = _TIMEOUT.as_dict()
        try:
            async with asyncio.timeout(MAX_SECONDS):
                reply = await self._pool(proxy).handle_async_request(request)
                try:
                    body = await _read(reply, host)
                except BaseException:
                    # httpcore does not cancel an HTTP/2 stream, whose unread data would then stall the connection.
                    await reply.extensions["network_stream"].aclose()
                    raise
                finally:
                    await reply.aclose()
        except (TimeoutError, httpx.TimeoutException):
            raise NoConnection(f"{host} did not answer in time.") from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            raise _unconnected(error, host, proxy) from None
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
            network_backend=_CheckedNetwork(guard),
        )


class _CheckedNetwork(httpcore.AsyncNetworkBackend):
    """Resolves a name once, so that it cannot point elsewhere between the check and the connection."""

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
        addresses = await resolve(host)
        if not addresses:
            raise httpcore.ConnectError("its name does not resolve")
        if not is_private_host(host) and await is_fake_ip(addresses[0]):
            addresses = addresses[:1]  # the others are not vouched for
        elif private := next(filter(is_private_host, addresses), None):
            self._guard.check_resolved(host.rstrip("."), port, private)
        for address in addresses[:-1][:2]:
            try:
                return await httpcore.AnyIOBackend().connect_tcp(address, port, timeout)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await httpcore.AnyIOBackend().connect_tcp(addresses[-1], port, timeout)


def _unconnected(error: Exception, place: str, proxy: str | None) -> NoConnection:
    if fault := certificate_fault(error):
        return NoConnection(f"The certificate of {place} is not trusted ({fault}). {CERTIFICATE_ADVICE}")
    if not proxy:
        return NoConnection(f"Could not connect to {place} ({error}). Check the network and any proxy.")
    through = f"through the proxy at {httpx.URL(proxy).netloc.decode()}"
    return NoConnection(f"Could not connect to {place} {through} ({error}). Check HTTPS_PROXY and HTTP_PROXY.")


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
