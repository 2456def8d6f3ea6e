import gzip
import socket

import pytest

from searchos_nb.errors import BadInput, WebError
from searchos_nb.web import check_sources, transport
from searchos_nb.web.connectors import APIS_BY_SKILL
from tests.support.server import Reply, redirect

PAGE = "<title>Orta</title><p>Lake Orta is 143 m deep.</p>"


@pytest.mark.parametrize(
    "url",
    [
        *(f"http://{host}/" for host in ["127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "0.0.0.0"]),
        *(f"http://{host}/" for host in ["10.0.0.8", "192.168.1.1", "169.254.0.9", "100.64.0.1", "224.0.0.1"]),
        *(f"http://[{host}]/" for host in ["::1", "::ffff:10.0.0.8", "fe80::1", "fd00::1", "64:ff9b::a00:8"]),
        *(f"http://{host}/" for host in ["localhost", "LOCALHOST.", "a.localhost", "nas", "wiki.internal"]),
        *(f"http://{host}/" for host in ["%31%32%37.0.0.1", "127。0。0。1", "user:word@example.org", "xn--a.test"]),
        *("ftp://example.org/", "javascript:void(0)", "data:text/html,a", "http://example.org:99999/", "http://[", ""),
    ],
)
def test_what_is_not_a_public_page_is_not_permitted(make_web, url):
    assert not make_web().permits(url)


@pytest.mark.parametrize("url", ["https://example.org/a b", "http://93.184.216.34/", "https://bücher.example/ü"])
def test_public_pages_are_permitted(make_web, url):
    assert make_web().permits(url)


async def test_naming_one_port_does_not_open_the_others(make_web, server, other, fault):
    other.routes["/"] = PAGE
    server.routes["/away"] = redirect(other.url("/"))
    server.routes["/stub"] = f'<meta http-equiv="refresh" content="0; url={other.url("/")}">'
    for url in (other.url("/"), server.url("/away"), server.url("/stub")):
        assert await fault(make_web().open(url)) == "refused"
    assert not other.log
    assert (await make_web(allow=["127.0.0.1"]).open(server.url("/away"))).url == other.url("/")


async def test_a_name_is_resolved_once_and_refused_if_private(make_web, other, monkeypatch, fault):
    asked, resolve = [], socket.getaddrinfo

    def to_loopback(host, *rest, **options):
        asked.append(host)
        return resolve("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", to_loopback)
    other.routes["/"] = PAGE
    url = f"http://wiki.example.org:{other.port}/"
    assert await fault(make_web().open(url)) == "refused"
    assert not other.log

    asked.clear()
    await make_web(sources=[url]).open(url)
    assert asked == ["wiki.example.org"]
    assert other.log[-1].headers["Host"] == f"wiki.example.org:{other.port}"


@pytest.mark.parametrize("lists", [{"block": ["b.test"]}, {"allow": ["a.test"]}])
async def test_host_lists_hold_on_redirects_and_in_results(make_web, proxy, fault, lists):
    proxy.routes |= {"http://a.test/": PAGE, "http://x.b.test/": PAGE, "http://a.test/go": redirect("http://x.b.test/")}
    web = make_web(**lists)
    assert [hit.url for hit in (await web.search("orta")).hits] == ["http://a.test/"]
    assert await fault(web.open("http://a.test/go")) == "refused"
    assert not any("b.test" in request.url for request in proxy.log)


async def test_a_block_in_mid_session_covers_kept_pages_and_can_be_lifted(make_web, proxy, fault):
    proxy.routes |= {"http://b.test/": PAGE, "http://a.test/go": redirect("http://b.test/")}
    web = make_web()
    await web.open("http://a.test/go")
    web.block(["b.test"])
    assert await fault(web.open("http://a.test/go")) == "refused"
    assert not (await web.search("orta")).hits
    web.block([])
    assert (await web.open("http://a.test/go")).url == "http://b.test/"


async def test_a_proxy_is_not_asked_for_private_addresses(make_web, proxy, other, fault):
    proxy.routes["http://a.test/go"] = redirect(other.url("/"))
    assert await fault(make_web().open("http://a.test/go")) == "refused"
    assert [request.path for request in proxy.log] == ["/robots.txt", "/go"]
    assert not other.log


async def test_only_named_documents_open(make_web, server, tmp_path, fault):
    folder = tmp_path / "notes"
    (folder / ".private").mkdir(parents=True)
    for name in ("notes/a.txt", "notes/.private/b.txt", "notes/key.pem", "outside.txt"):
        (tmp_path / name).write_text("Lake Orta")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    server.routes["/go"] = redirect((folder / "a.txt").as_uri())
    web = make_web(sources=["searxng", folder])
    assert (await web.open(f"{folder.as_uri()}/a.txt#top")).via == "file"
    for name in (".private/b.txt", "key.pem", "link.txt", "../outside.txt", "%2e%2e/outside.txt", "%00.txt"):
        assert await fault(web.open(f"{folder.as_uri()}/{name}")) == "refused"
    assert await fault(web.open(server.url("/go"))) == "refused"
    assert [hit.title for hit in (await web.search("orta")).hits] == ["a.txt"]


async def test_with_only_local_sources_nothing_leaves_the_machine(make_web, proxy, tmp_path, fault):
    web = make_web(sources=[tmp_path])
    assert await fault(web.open("http://a.test/")) == "refused"
    assert await fault(web.connector(APIS_BY_SKILL["mediawiki"]).get("https://en.wikipedia.org/w/api.php")) == "refused"
    assert not proxy.log


async def test_own_headers_go_to_their_host_alone(make_web, proxy):
    proxy.routes |= {"http://a.test/": redirect("http://x.a.test/"), "http://x.a.test/": PAGE}
    web = make_web(sources=["http://a.test/", "http://x.a.test/"], headers={"a.test": {"Cookie": "id=1"}})
    await web.open("http://a.test/")
    assert {(r.headers["Host"], r.headers["Cookie"]) for r in proxy.log} == {("a.test", "id=1"), ("x.a.test", None)}


async def test_a_link_cannot_draw_own_headers_out_of_tls(make_web, proxy):
    proxy.routes["http://a.test/"] = PAGE
    await make_web(headers={"a.test": {"Cookie": "id=1"}}).open("http://a.test/")
    assert proxy.log[-1].headers["Cookie"] is None


async def test_a_header_with_a_line_break_is_refused_and_not_quoted(make_web, server):
    with pytest.raises(WebError, match="HTTP forbids") as caught:
        await make_web(headers={"127.0.0.1": {"Cookie": "secret\r\nOther: 1"}}).open(server.url("/"))
    assert "secret" not in str(caught.value)
    assert not server.log


@pytest.mark.parametrize("reply", [Reply(b"a" * 5000), Reply(gzip.compress(b"a" * 5000))], ids=["plain", "packed"])
async def test_a_reply_past_the_size_limit_is_refused_once(make_web, server, monkeypatch, fault, reply):
    monkeypatch.setattr(transport, "MAX_BYTES", 1000)
    server.routes["/big"] = reply
    assert await fault(make_web().open(server.url("/big"))) == "too_large"
    assert len(server.requests("/big")) == 1


async def test_redirect_loops_and_slow_servers_end(make_web, server, monkeypatch):
    server.routes["/loop"] = redirect("/loop")
    web = make_web()
    with pytest.raises(WebError, match="more than 10 times"):
        await web.open(server.url("/loop"))
    monkeypatch.setattr(transport, "MAX_SECONDS", 0.05)
    server.latency = 1
    with pytest.raises(WebError, match="in time"):
        await web.open(server.url("/slow"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sources": ["wikipeda"]}, "Did you mean 'wikipedia'"),
        ({"sources": ["./no/such/folder"]}, "no service, folder, file"),
        ({"sources": ["serper"]}, "SERPER_API_KEY"),
        ({"sources": ["searxng"]}, "SEARXNG_URL"),
        ({"sources": ["ragflow"]}, "RAGFLOW_DATASET_IDS"),
        ({"variables": {"RAGFLOW_API_KEY": "key"}}, "RAGFLOW_URL"),
        ({"sources": ["https://"]}, "not a valid URL"),
        ({"sources": ["https://me:word@a.test/"]}, "holds a login"),
        ({"sources": [__file__]}, "Save it as"),
        ({"block": ["a b"]}, "not a host"),
        ({"endpoints": {"searx": "http://a.test"}}, "no service of that name"),
        ({"sources": ["searxng"], "endpoints": {"searxng": "localhost:8888"}}, "begins with http"),
    ],
)
def test_unusable_sources_are_refused_with_the_cause(make_settings, options, cause):
    with pytest.raises(BadInput, match=cause):
        check_sources(make_settings(**options))
