"""Protocols, proxies, certificates and what a site is told of us."""

import asyncio
import os
import socket
import ssl

import httpcore
import pytest

from searchos_nb.errors import WebError
from searchos_nb.web import transport
from tests.support.server import Reply

PAGE = "<title>Orta</title><p>Lake Orta is 143 m deep.</p>"
NUMERIC = socket.AI_NUMERICHOST  # so that no real resolver is asked
ARTICLE = "https://en.wikipedia.org/wiki/Lake_Orta"


def wikimedia(request):
    """As it is reported to treat a client that gives no contact."""
    if "@" not in request.headers["User-Agent"]:
        return Reply("Please respect our robot policy", 403, content_type="text/plain")
    return {"query": {"search": [{"title": "Lake Orta"}]}} if request.path == "/w/api.php" else PAGE


@pytest.mark.parametrize("proxied", [True, False])
async def test_pages_come_over_http2_with_ordinary_headers(make_web, internet, proxied):
    url = "https://a.test/orta" if proxied else f"https://localhost:{internet.port}/orta"
    internet.routes[url] = PAGE
    web = make_web(sources=[url])
    pages = await asyncio.gather(*(web.open(f"{url}/{number}") for number in range(8)))
    assert all("143 m" in page.document.text for page in pages)
    sent = internet.log[-1].headers
    assert sent["Accept"].startswith("text/html,")
    assert sent["Accept-Language"].startswith("en")


async def test_a_reply_that_is_left_unread_takes_its_connection_with_it(make_web, internet, monkeypatch, fault):
    monkeypatch.setattr(transport, "MAX_BYTES", 1000)
    internet.routes |= {"https://a.test/big": Reply(b"a" * 5000), "https://a.test/orta": PAGE}
    web = make_web()
    assert await fault(web.open("https://a.test/big")) == "too_large"
    await web.open("https://a.test/orta")
    assert internet.tunnels == ["a.test", "a.test"]


async def test_wikipedias_refusal_asks_for_a_contact(make_web, internet):
    internet.routes["https://en.wikipedia.org/"] = wikimedia
    web = make_web(sources=["wikipedia"], endpoints={})
    with pytest.raises(WebError, match=r"403.*Set SEARCHOS_CONTACT"):
        await web.open(ARTICLE)
    assert ["SEARCHOS_CONTACT" in warning for warning in web.warnings] == [True]
    with pytest.raises(WebError, match=r"403.*Set SEARCHOS_CONTACT"):
        await web.search("orta")


async def test_a_contact_goes_to_wikipedia_and_to_no_other_site(make_web, internet):
    internet.routes |= {"https://en.wikipedia.org/": wikimedia, "https://a.test/": PAGE}
    web = make_web(sources=["wikipedia"], endpoints={}, contact="me@a.test")
    (hit,) = (await web.search("orta")).hits
    assert (await web.open(hit.url)).url == ARTICLE
    await web.open("https://a.test/")
    assert "me@" not in str(internet.log[-1].headers)


@pytest.fixture
def dns(server, monkeypatch):
    """Names resolve as the test says, and a connection to any address goes to the loopback server."""
    names, connect, real = {}, httpcore.AnyIOBackend.connect_tcp, socket.getaddrinfo

    def getaddrinfo(host, *rest, **options):
        return [entry for address in names.get(host, [host]) for entry in real(address, None, flags=NUMERIC)]

    async def to_loopback(backend, address, port, timeout):  # noqa: ASYNC109
        names.setdefault("connected", set()).add(address)
        return await connect(backend, "127.0.0.1", server.port, timeout)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(httpcore.AnyIOBackend, "connect_tcp", to_loopback)
    server.routes["/"] = PAGE
    return names


async def test_behind_a_fake_ip_proxy_names_are_reached_and_addresses_are_not(make_web, dns, fault):
    dns |= {"example.com": ["198.18.0.4"], "a.test": ["198.18.0.21", "fdfe:dcba:9876::15"], "b.test": ["10.0.0.8"]}
    web = make_web()
    assert "143 m" in (await web.open("http://a.test/")).document.text
    assert [await fault(web.open(url)) for url in ("http://198.18.0.21/", "http://b.test/")] == ["refused"] * 2
    assert dns["connected"] == {"198.18.0.21"}


async def test_with_real_dns_that_range_is_private_and_the_refusal_has_both_remedies(make_web, dns):
    dns |= {"example.com": ["93.184.216.34"], "a.test": ["198.18.0.21"]}
    with pytest.raises(WebError, match=r"a\.test resolves to the private address 198\.18\.0\.21.*`allow`.*HTTPS_PROXY"):
        await make_web().open("http://a.test/")
    assert "connected" not in dns


@pytest.fixture
def inspected(internet, monkeypatch):
    """A network whose certificates no variable vouches for."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    internet.routes["https://a.test/"] = PAGE
    transport._tls_context.cache_clear()
    yield internet
    transport._tls_context.cache_clear()


@pytest.mark.parametrize("through_truststore", [False, True])
async def test_the_systems_certificates_are_trusted(make_web, inspected, monkeypatch, through_truststore):
    monkeypatch.setattr(transport, "_SYSTEM_VERIFIES", through_truststore)
    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda context: context.load_verify_locations(inspected.authority)
    )
    assert "143 m" in (await make_web().open("https://a.test/")).document.text


async def test_the_bundle_for_requests_is_trusted(make_web, inspected, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(inspected.authority))
    assert "143 m" in (await make_web().open("https://a.test/")).document.text


@pytest.mark.parametrize(("source", "host"), [("wikipedia", "en.wikipedia.org"), ("ddgs", "html.duckduckgo.com")])
async def test_an_untrusted_certificate_is_named_with_the_remedy(make_web, inspected, source, host):
    with pytest.raises(WebError, match=f"{source}.*{host}.*SSL_CERT_FILE"):
        await make_web(sources=[source], endpoints={}).search("orta")


async def test_a_dead_proxy_is_named_with_the_service_and_without_its_login(make_web, monkeypatch):
    dead = os.environ["DDGS_PROXY"].removeprefix("http://")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@{dead}")
    with pytest.raises(WebError, match=rf"tavily .* api\.tavily\.com through the proxy at {dead} ") as caught:
        await make_web(sources=["tavily"], endpoints={}).search("orta")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("reply", [Reply({}, 500), {"unknown": 1}])
async def test_a_services_error_names_its_address(make_web, server, reply):
    server.routes["/search"] = reply
    with pytest.raises(WebError, match=rf"searxng .*127\.0\.0\.1:{server.port}"):
        await make_web().search("orta")
