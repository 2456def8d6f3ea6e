import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchos_nb.web import canonical_url, host_of, on_host, site_authority


@pytest.mark.parametrize(
    "spelling",
    [
        "http://www.Example.org:80/a/../lakes/?b=2&a=1#top",
        "https://example.org/lakes?a=1&b=2&utm_source=feed&fbclid=x",
        "https://example.org./%6Cakes/index.html?a=1&b=2",
    ],
)
def test_spellings_of_a_page_share_one_identity(spelling):
    assert canonical_url(spelling) == "https://example.org/lakes?a=1&b=2"


@pytest.mark.parametrize("end", ["?keyword=b", "?source=b", "?ref=b", "?page=2", "/b", "A"])
def test_different_pages_keep_different_identities(end):
    assert canonical_url(f"https://example.org/a{end}") != canonical_url("https://example.org/a")


@pytest.mark.parametrize(
    ("url", "host", "expected"),
    [
        ("https://en.example.org/a", "example.org", True),
        ("https://EXAMPLE.org./a", "https://www.example.org/", True),
        ("https://a.example.org/", "*.example.org", True),
        ("https://xn--bcher-kva.example/", "bücher.example", True),
        ("http://[::1]:8000/", "::1", True),
        ("http://example.org:8000/", "example.org:8001", False),
        ("https://notexample.org/", "example.org", False),
        ("https://example.org.other.test/example.org", "example.org", False),
        ("https://example.org@other.test/", "example.org", False),
        ("file:///example.org", "example.org", False),
    ],
)
def test_on_host(url, host, expected):
    assert on_host(url, host) is expected


def test_authority_follows_the_kind_of_site():
    hosts = ["agency.gov.xx", "school.edu", "docs.tool.test", "society.org", "shop.test", "forum.shop.test"]
    weights = [site_authority(f"https://{host}/page") for host in hosts]
    assert weights == sorted(set(weights), reverse=True)
    assert (
        site_authority("https://shop.test/agency.gov/") == site_authority("https://agency.gov.shop.test/") == weights[4]
    )


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["", "http://", "https://a.test", "file://"]), st.text("ab.:/[]%@#?ü。\\ 0-"))
def test_any_text_has_an_identity_a_host_and_an_authority(start, rest):
    url = start + rest
    assert "#" not in canonical_url(url)
    assert host_of(url) == host_of(url).rstrip(".")
    assert 0 <= site_authority(url) <= 1
