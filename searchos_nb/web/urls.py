"""Reads URLs and hosts, with no network: their parts, their canonical form, and how far their site is trusted."""

import ipaddress
import re
import socket
from contextlib import suppress
from urllib.parse import urlsplit, urlunsplit

import idna
from w3lib.url import canonicalize_url

from searchos_nb.text.patterns import is_under

# Only parameters that never select content: dropping "ref" or "source" would merge different pages.
_TRACKING_PARAMETER = re.compile(r"(utm_\w+|(fb|g|d|y|ms)clid|msclkid|srsltid|igshid|mc_[ce]id|_ga|_gl|spm)=", re.I)

_LOCAL_NAMES = (".localhost", ".local", ".localdomain", ".internal", ".intranet", ".lan", ".home", ".corp", ".arpa")
_IPV6_WITH_IPV4_INSIDE = (ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96"))

_AUTHORITY_BY_PATTERN = [
    (r"(\.(gov|mil|int)|(^|\.)(gov|gouv|gob|govt|go|gv|mil)\.[a-z]{2})/", 1.0),
    (r"(\.edu|\.(edu|ac)\.[a-z]{2})/", 0.9),
    (r"^[^/]*\b(blogs?|forums?|bbs|community|answers|discuss)\.|/(blogs?|forums?|threads?|questions|users?)/", 0.4),
    (r"^(docs?|developers?|data|stats?|investors?|ir)\.", 0.8),
    (r"^[^/]*\.org(\.[a-z]{2})?/", 0.7),
]


def host_of(url: str) -> str:
    """The host in lower-case ASCII, without a port; "" for a file or a malformed URL."""
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""
    if not host.isascii():
        with suppress(UnicodeError):
            return idna.encode(host, uts46=True).decode().rstrip(".")
    return host


def port_of(url: str) -> int | None:
    """The URL's port, or its scheme's usual one. None for a malformed URL."""
    try:
        parts = urlsplit(url)
        return parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return None


def parse_host(given: str) -> tuple[str, int | None]:
    """The host and any port that a user means by "example.org", "*.example.org", "host:8080" or a whole URL."""
    bare = given.strip().split("://", 1)[-1].lstrip("*.")
    is_bare_ipv6 = bare.count(":") > 1 and "[" not in bare and "/" not in bare
    url = f"//[{bare}]" if is_bare_ipv6 else f"//{bare}"
    return host_of(url), port_of(url)


def is_private_host(host: str) -> bool:
    """Whether a name or address is off the public internet, by its form alone. Nothing is resolved."""
    try:
        # inet_aton reads "0x7f.1" and "2130706433" as the system's resolver would.
        address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
    except (OSError, ValueError):
        return "." not in host or "%" in host or host.endswith(_LOCAL_NAMES)
    if isinstance(address, ipaddress.IPv6Address):
        if address.is_site_local:
            return True
        if any(address in network for network in _IPV6_WITH_IPV4_INSIDE):
            address = ipaddress.IPv4Address(address.packed[-4:])
        else:
            address = address.ipv4_mapped or address.sixtofour or address
    return not address.is_global or address.is_multicast


def on_host(url: str, host: str) -> bool:
    """Whether the URL is on that host or on one under it."""
    wanted, port = parse_host(host)
    found = host_of(url)
    if not found or port not in (None, port_of(url)):
        return False
    return is_under(found, wanted)


def canonical_url(url: str) -> str:
    """One spelling for all the URLs of a page. It is for comparing: the server may not answer to it."""
    url = url.partition("#")[0]
    host = host_of(url)
    port = port_of(url)
    if not host or not url.lower().startswith(("http://", "https://")):
        return url
    try:
        parts = urlsplit(canonicalize_url(url))
    except ValueError:
        return url
    host = f"[{host}]" if ":" in host else host.removeprefix("www.")
    scheme, place = ("https", host) if port in (80, 443) else (parts.scheme, f"{host}:{port}")
    path = parts.path.removesuffix("/index.html").rstrip("/") or "/"
    query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING_PARAMETER.match(pair))
    return urlunsplit((scheme, place, path, query, ""))


def site_authority(url: str) -> float:
    """Rate a URL's kind of site from 0 to 1: public bodies and universities rank above forums and blogs."""
    if url.startswith(("file:", "ragflow:")):
        return 0.9  # the user's own documents
    host = host_of(url)
    path = urlsplit(url).path.lower() if host else ""
    # A path must not be able to imitate a host, so its dots go.
    address = f"{host}/{path.replace('.', '')}/"
    return next((weight for sign, weight in _AUTHORITY_BY_PATTERN if re.search(sign, address)), 0.6)
