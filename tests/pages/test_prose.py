import pytest

from searchos_nb.pages import is_wall, main_passages, publication_date, sentences
from tests.support.documents import read


@pytest.mark.parametrize(
    "expected",
    [
        ["Python 3.10 came out in 2021.", "It followed 3.9.", "Was it faster?", "A little!"],
        ["Dr. J. R. Smith of Acme Inc. spoke, e.g. on Jan. 5.", "See No. 4 and Fig. 2."],
        ["It is sold in the U.S.", "The U.S. Senate objected."],
        ['She said "Stop."', "Nobody did."],
        ["1. Open the file.", "Then save it."],
        ["版本 3.10 已发布。", "他说：“很快！”", "真的吗？"],
    ],
)
def test_sentences(expected):
    document = read(f"<title>Before</title><p>{('' if '。' in expected[0] else ' ').join(expected)}")
    assert [document.text[slice(*span)] for span in sentences(document.passages[1])] == expected


def test_main_passages_and_the_date_in_a_byline():
    story = [
        f"In year {n} of the survey, the team measured the lake again, and found it deeper than any map had shown."
        for n in "ABCDE"
    ]
    body = (
        '<html><title>Survey</title><body><div class="promo">Subscribe to our newsletter for weekly offers.</div>'
        '<article><h1>A deep lake</h1><time class="entry-date published" datetime="2021-03-04">4 March 2021</time>'
        + "".join(f"<p>{text}</p>" for text in story)
        + '</article><div id="comments"><p>What a wonderful article, thanks for sharing it with us.</p></div>'
    ).encode()
    document = read(body)
    texts = [passage.text for passage in main_passages(document, body)]
    assert [text for text in texts if len(text) > 20] == story
    assert "A deep lake" in texts
    assert publication_date(document, body) == "2021-03-04"


def test_a_file_is_all_main_text():
    document = read(b"Only a note.", "note.txt")
    assert main_passages(document, b"Only a note.") == document.passages
    assert publication_date(document, b"Only a note.") is None


@pytest.mark.parametrize(
    "html",
    [
        "<title>Just a moment...</title><noscript>Enable JavaScript and cookies to continue</noscript>",
        "<title>Shop</title><p>Verifying you are human. This may take a few seconds."
        "<p>shop.example needs to review the security of your connection before proceeding.",
        "<p>Our systems have detected unusual traffic from your computer network.",
        "<title>Sign in | Acme</title><form><label>Email</label><input><label>Password</label><input type=password>",
        "<title>Annual report</title><p>Please log in to view this page.",
        "<title>安全验证</title><p>请完成下方验证后继续操作",
    ],
)
def test_walls(html):
    assert is_wall(read(html))


@pytest.mark.parametrize(
    "html",
    [
        "<title>CAPTCHA</title><p>A CAPTCHA is a test that tells people from programs, often by asking them to tick "
        '"I\'m not a robot".',
        "<title>Are you a robot?</title>"
        + "<p>Sites ask that question more often each year, and people resent it." * 4,
        "<title>Lake Thun</title><p>Depth: 217 m<p>Log in to leave a comment.",
        "<title>Lake Thun</title><p>The lake is 217 m deep.",
        "<title>登录系统的方法</title><p>输入用户名和密码。",
    ],
)
def test_ordinary_pages_are_no_walls(html):
    assert not is_wall(read(html))
