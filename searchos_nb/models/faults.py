"""What a provider's error means, in a line that names the cause and the remedy."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from searchos_nb.errors import Fault, ModelError
from searchos_nb.models.library import litellm
from searchos_nb.models.roles import Route
from searchos_nb.settings import Settings

# Providers disagree on the status of these, so their words decide.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits?)|credit balance|exceeded your current quota|arrearage", re.IGNORECASE
)
_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid|expired)|(incorrect|invalid) api key", re.IGNORECASE)
_OVERFLOW = re.compile(r"context[_ ](length|window|size)|maximum (prompt|model) length", re.IGNORECASE)
_RETRY_IN = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?)s", re.IGNORECASE)
_WRAPPING = re.compile(r"\A(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)(?::| -) )+")


def explain(error: Exception, route: Route, settings: Settings) -> ModelError:
    said = settings.redact(str(error))
    address = urlsplit(route.api_base or "")
    for secret in filter(None, (route.api_key, address.password)):  # these may come from a variable of any name
        said = said.replace(secret, "[key]") if len(secret) >= 8 else said
    said = " ".join(_WRAPPING.sub("", said).partition("Traceback (most")[0].split())
    wait = _retry_after(error, said)
    fault = _fault(error, said, wait)
    cause, remedy = {
        "bad_key": ("refused the key", f"Check {route.key_variable}."),
        "out_of_quota": ("is out of credit", "Add credit, or choose another model."),
        "missing": ("was not found", "Check the model's name and address."),
        "throttled": ("is rate-limited", "Resume later, or set the profile's rpm and tpm."),
        "too_large": ("cannot hold the prompt", "Set the profile's window, or choose a model with a larger one."),
        "bad_request": ("refused the request", "Check the model's name and profile."),
        "bad_reply": ("sent no chat completion", "Check that the address is that of a model's API."),
        "unreachable": ("could not be reached", "Check the address and the network, then resume."),
    }[fault]
    if isinstance(error, litellm().Timeout):
        cause, remedy = "did not answer in time", "Check the server, or raise the profile's timeout."
    where = f" at {address.netloc.rpartition('@')[2]}" if address.netloc else ""
    return ModelError(f"{route.model}{where} {cause} ({said[:300].rstrip('.')}). {remedy}", fault, wait)


def may_be_billed(error: Exception) -> bool:
    """Whether the provider may have done the work, though no reply could be read."""
    return isinstance(error, litellm().Timeout) or not hasattr(error, "status_code")


def _fault(error: Exception, said: str, wait: float | None) -> Fault:
    status = getattr(error, "status_code", None)
    if status is None:
        return "bad_reply"
    # Gemini words its per-minute limit as a spent quota, but says when to come back.
    if status == 402 or (_NO_CREDIT.search(said) and wait is None):
        return "out_of_quota"
    if status in (401, 403) or _BAD_KEY.search(said):
        return "bad_key"
    if status == 413 or isinstance(error, litellm().ContextWindowExceededError) or _OVERFLOW.search(said):
        return "too_large"
    if status == 429:
        return "too_large" if "request too large" in said.lower() else "throttled"  # more than a minute's tokens
    if status == 404:
        return "missing"
    return "unreachable" if status == 408 or status >= 500 else "bad_request"


def _retry_after(error: Exception, said: str) -> float | None:
    header = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header).timestamp() - time.time())
    return float(hint[1]) if (hint := _RETRY_IN.search(said)) else None
