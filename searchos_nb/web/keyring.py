"""Keeps keys in URLs out of sessions: each is replaced by a stand-in, and put back as a request leaves for its site."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from searchos_nb.errors import WebError
from searchos_nb.settings import Settings
from searchos_nb.settings.keys import STAND_IN, URL, hide_in_url, looks_random, spellings, stand_in
from searchos_nb.settings.private import user_folder, write_private
from searchos_nb.web.urls import host_of, port_of

KeySlot = tuple[str, int | None, str]  # a host, a port and a stand-in

_LINK = re.compile(r"""(\b(?:href|src)\s*=\s*["']?)([^\s"'<>]*\?[^\s"'<>]*)""", re.IGNORECASE)
_IN_AN_INNER_URL = re.compile(rf"\?.*(//|%2F%2F)[^&]*{STAND_IN.pattern}", re.IGNORECASE)
_known_keys: dict[KeySlot, str] = {}  # for the process, since a session has a new Web for each run


class Keyring:
    """Swaps the keys in URLs for stand-ins, and back.

    A key is given back only for the host and port that it came with, so a page cannot have it sent elsewhere.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._secrets = list(filter(looks_random, settings.secrets()))
        self._stored: set[KeySlot] = set()

    def hide(self, url: str) -> str:
        """The URL with a stand-in for each of its keys."""
        return hide_in_url(url, self._secrets, partial(_register_key, url))

    def reveal(self, url: str) -> str:
        """The URL with its keys put back, ready to send. Raises WebError if a key is not on this machine."""
        if _IN_AN_INNER_URL.search(url) and url not in map(self.hide, self._settings.sources):
            return url  # a page may have planted it in an address that the site redirects to
        return STAND_IN.sub(lambda match: self._key_for(url, match[0]), url)

    def keep(self, url: str) -> str:
        """Hide a URL's keys, and store them so that a later process can open it too."""
        hidden = self.hide(url)
        with suppress(WebError):
            self.reveal(hidden)  # which stores the key
        return hidden

    def hide_in_body(self, body: bytes, url: str, sent: Iterable[str]) -> bytes:
        """Replace the keys that a reply echoes, and those in its links, with stand-ins."""
        if body.startswith((b"%PDF", b"PK\x03\x04", b"\x1f\x8b")) or b"\0" in body[:1024]:
            return body  # a change of length would break these, and their text is packed anyway
        text = body.decode("latin-1")  # one character for each byte, whatever the encoding
        in_url = filter(None, (_known_keys.get((host_of(url), port_of(url), name)) for name in STAND_IN.findall(url)))
        for key in spellings(filter(looks_random, [*sent, *in_url])):
            if key in text:
                text = text.replace(key, _register_key(url, key))
        return _LINK.sub(lambda match: match[1] + self._hide_link(match[2], url), text).encode("latin-1")

    def _hide_link(self, link: str, page: str) -> str:
        with suppress(ValueError):
            page = urljoin(page, link)
        return hide_in_url(link, (), partial(_register_key, page))

    def _key_for(self, url: str, name: str) -> str:
        """The key behind a stand-in, which is stored on first use. Raises WebError if it is unknown."""
        slot = (host_of(url), port_of(url), name)
        if not (key := _known_keys.get(slot) or self._load(slot)):
            message = f"The key for {url} is not on this machine. Give the whole address in `sources`."
            raise WebError(message, "bad_key")
        if slot not in self._stored:
            self._stored.add(slot)
            _known_keys[slot] = key
            self._store(slot, key)
        return key

    def _store(self, slot: KeySlot, key: str) -> None:
        """Save a key in the user's own folder, since the workspace gets shared. For a variable, save its name."""
        variables = self._settings.variables.items()
        variable = next((name for name, secret in variables if secret.get_secret_value() == key), None)
        with suppress(OSError):  # only a later process would miss it, and that one says so
            write_private(_key_file(slot), json.dumps({"variable": variable} if variable else {"key": key}))

    def _load(self, slot: KeySlot) -> str | None:
        with suppress(OSError, ValueError):
            record: dict[str, str] = json.loads(_key_file(slot).read_text(encoding="utf-8"))
            return record.get("key") or self._settings.variable(record.get("variable", ""))
        return None


def hide_keys(text: str) -> str:
    """Replace the keys in a text's URLs with stand-ins. A `Web` of this process can still open those URLs."""
    return URL.sub(lambda match: hide_in_url(match[0], (), partial(_register_key, match[0])), text)


def _register_key(url: str, key: str) -> str:
    """Remember a key for the URL's host and port, and give its stand-in."""
    name = stand_in(key)
    _known_keys[host_of(url), port_of(url), name] = key
    return name


def _key_file(slot: KeySlot) -> Path:
    return user_folder() / "url_keys" / hashlib.sha256(ascii(slot).encode()).hexdigest()
