"""Recognises keys in URLs and messages, and puts stand-ins in their place."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from urllib.parse import quote

MIN_KEY_LENGTH = 8  # characters: a shorter value is a switch or a placeholder
STAND_IN = re.compile(r"REDACTED-[0-9a-f]{10}")
URL = re.compile(r"""(https?://[^\s/?#"'<>]+)([^\s"'<>]*)""", re.IGNORECASE)  # the origin, and the rest

_SECRET_NAME = re.compile("(KEY|TOKEN|SECRET|PASSWORD)S?(?![A-Z])", re.IGNORECASE)
# Only names that could be a key's, since the value of any other may hold a whole URL with a key of its own.
_PARAMETER = re.compile(
    r"(?<=[?&;])(?=[\w.-]{0,60}(?:key|token|secret|pass|pwd|sig|credential|auth|jwt|app_?id))"
    r"""([\w.-]{1,60})=([^\s&#"'<>\\]*[^\s&#"'<>\\.,;:)])""",
    re.IGNORECASE,
)
_ALWAYS_KEY = re.compile(r"(api|access|auth|app|subscription|private)[_-]?(key|token)$|secret$|passw(or)?d$|^pwd$")
_MAYBE_KEY = re.compile(r"(key|token|signature|credential)$|^(sig|auth|jwt|app_?id)$")
# A cursor, or the key of a record in a database. Hiding one would leave a citation that leads nowhere.
_CHOOSES_THE_PAGE = re.compile(
    "page|next|continu|sort|cursor|(doc|document|article|item|record|row|entry|object|entity|job|case|issue)[_-]?key$"
)
_LOGIN = re.compile(r"(?<=://)[^\s/?#@]+:[^\s/?#@]*@")


@cache
def is_secret_name(variable: str) -> bool:
    """Whether a variable's name says that it holds a key, token or password."""
    return bool(_SECRET_NAME.search(variable))


def looks_random(value: str) -> bool:
    """Whether a value is too unlike a word for a page to hold it by chance."""
    return len(value) >= MIN_KEY_LENGTH and (len(value) >= 16 or any(map(str.isdigit, value)))


def stand_in(key: str) -> str:
    """The text that replaces a key.

    Different keys get different stand-ins, since a parameter that looks like a key may also choose the page.
    """
    return f"REDACTED-{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:10]}"


def keys_in(text: str) -> Iterator[str]:
    """The values of URL parameters that are keys, by their names."""
    return (match[2] for match in _PARAMETER.finditer(text) if _is_key(match[1], match[2]))


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret as it is and as a URL holds it, the longest first."""
    long_enough = (secret for secret in secrets if len(secret) >= MIN_KEY_LENGTH)
    forms = {form for secret in long_enough for form in (secret, quote(secret, safe="", errors="replace"))}
    return sorted(forms, key=lambda form: (-len(form), form))


def hide_in_url(url: str, secrets: Iterable[str] = (), hide: Callable[[str], str] = stand_in) -> str:
    """Replace a URL's key parameters with stand-ins, and any of `secrets` that is a whole value or path part."""
    url = _PARAMETER.sub(lambda match: f"{match[1]}={hide(match[2])}" if _is_key(*match.groups()) else match[0], url)
    for secret in secrets:
        if secret in url:
            url = re.sub(rf"(?<=[/=])(?<!//){re.escape(secret)}(?![\w%-])", lambda match: hide(match[0]), url)
    return url


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Remove the keys and logins from a text's URLs, and `secrets` from anywhere in it."""
    if "://" in text:
        text = URL.sub(lambda match: hide_in_url(match[0], secrets), _LOGIN.sub("", text))
    for secret in secrets:
        text = text.replace(secret, "[key]")
    return text


def _is_key(name: str, value: str) -> bool:
    """Whether a URL parameter holds a key, by its name and, where that is unsure, its value."""
    name = name.lower()
    if STAND_IN.fullmatch(value):
        return False
    if _ALWAYS_KEY.search(name):
        return True
    return looks_random(value) and bool(_MAYBE_KEY.search(name)) and not _CHOOSES_THE_PAGE.search(name)
