"""Turns a provider's error into a line that names the cause and the remedy."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from searchos_nb.errors import Fault, ModelError
from searchos_nb.llm._litellm import litellm
from searchos_nb.llm.providers import ModelRoute
from searchos_nb.settings import Settings
from searchos_nb.web.ratelimit import retry_after
from searchos_nb.web.transport import CERTIFICATE_ADVICE, certificate_fault


class FaultDiagnosis(NamedTuple):
    """One kind of failure, with the words that tell the user of it."""

    fault: Fault
    cause: str  # completes "The model ..."
    remedy: str


DECLINED = FaultDiagnosis("declined", "declined the content", "Another provider's model may accept it.")
_NO_CREDIT = FaultDiagnosis("out_of_quota", "is out of credit", "Add credit, raise the limit, or choose another model.")
_DAILY_QUOTA = FaultDiagnosis(
    "out_of_quota", "has used up its daily quota", "Resume tomorrow, or choose another model."
)
_TOO_LARGE = FaultDiagnosis(
    "too_large", "cannot hold the prompt", "Set the profile's window, or choose a model with a larger one."
)
_THROTTLED = FaultDiagnosis("throttled", "is rate-limited", "Resume later, or set the profile's rpm and tpm.")
_OVERLOADED = FaultDiagnosis("throttled", "is overloaded", "Resume later, or choose another model.")
_MISSING = FaultDiagnosis("missing", "was not found", "Check the model's name and address.")
_TIMED_OUT = FaultDiagnosis(
    "unreachable", "did not answer in time", "Check the server, or raise the profile's timeout."
)
_UNREACHABLE = FaultDiagnosis("unreachable", "could not be reached", "Check the address and the network, then resume.")
_UNTRUSTED = FaultDiagnosis("unreachable", "has a certificate that is not trusted", CERTIFICATE_ADVICE)
_EMPTY = FaultDiagnosis("unreachable", "answered with no reply", "Check the key, its region and the account's credit.")
_NOT_A_MODEL = FaultDiagnosis(
    "bad_reply", "sent no chat completion", "Check that the address is that of a model's API."
)
_BAD_REQUEST = FaultDiagnosis("bad_request", "refused the request", "Check the model's name and profile.")

# litellm has no type for these, or gives it for only some providers, so their words decide.
_SAYS_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits?)|credit balance|exceeded your current quota|arrearage"
    r"|specified \w* ?API usage limits",
    re.IGNORECASE,
)
_SAYS_DECLINED = re.compile(
    r"requires moderation"  # OpenRouter
    r"|violates usage guidelines"  # xAI
    r"|inappropriate content"  # DashScope
    r"|content exists risk"  # DeepSeek
    r"|considered high risk"  # Moonshot
    r"|unsafe or sensitive content|不安全或敏感内容"  # Z.ai
    r"|new_sensitive",  # MiniMax
    re.IGNORECASE,
)
_SAYS_DAILY = re.compile(r"per[ _-]?day", re.IGNORECASE)
_SAYS_OVERLOADED = re.compile(r"overloaded", re.IGNORECASE)
_SAYS_BAD_KEY = re.compile(r"api[_ ]key[_ ](not valid|invalid|expired)|(incorrect|invalid) api key", re.IGNORECASE)
_SAYS_TOO_LARGE = re.compile(
    r"context[_ ](length|window|size)|maximum (prompt|model) length|request too large", re.IGNORECASE
)
_SAYS_EMPTY = re.compile(r"provider returned .*'choices'")  # MiniMax reports some errors with status 200
_RETRY_IN = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?)s", re.IGNORECASE)
_WRAPPING = re.compile(r"\A(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)(?::| -) )+")


def to_model_error(error: Exception, route: ModelRoute, settings: Settings) -> ModelError:
    """Make a ModelError, without any key in it, from whatever litellm raised."""
    detail = settings.redact(str(error))
    for secret in filter(None, (route.api_key, urlsplit(route.api_base or "").password)):  # from any variable
        detail = detail.replace(secret, "[key]") if len(secret) >= 8 else detail
    detail = " ".join(_WRAPPING.sub("", detail).partition("Traceback (most")[0].split())
    wait = _retry_after(error, detail)
    if fault := certificate_fault(error):
        return model_error(route, _UNTRUSTED, fault)
    return model_error(route, _diagnose(error, detail, wait, route), detail, wait)


def model_error(route: ModelRoute, diagnosis: FaultDiagnosis, detail: str, wait: float | None = None) -> ModelError:
    """Make the ModelError for a diagnosis, quoting the provider's own words, `detail`."""
    where = f" at {route.host}" if route.host else ""
    message = f"{route.model}{where} {diagnosis.cause} ({detail[:300].rstrip('.')}). {diagnosis.remedy}"
    return ModelError(message, diagnosis.fault, wait)


def may_be_billed(error: Exception) -> bool:
    """Whether the provider may have done the work, though no reply could be read."""
    return isinstance(error, litellm().Timeout) or not hasattr(error, "status_code")


def _diagnose(error: Exception, detail: str, wait: float | None, route: ModelRoute) -> FaultDiagnosis:
    """Tell the kind of failure by litellm's type, or else by the status and the message.

    For most providers litellm leaves a 402, 403, 413 or 529 untyped.
    """
    types = litellm()
    status = getattr(error, "status_code", None)
    is_rate_limit = isinstance(error, types.RateLimitError)
    if status is None:
        return _NOT_A_MODEL
    if isinstance(error, types.Timeout):
        return _TIMED_OUT
    if isinstance(error, types.ContentPolicyViolationError) or _SAYS_DECLINED.search(detail):
        return DECLINED
    if is_rate_limit and _SAYS_DAILY.search(detail):  # Gemini says to retry in seconds even then
        return _DAILY_QUOTA
    # Gemini words its per-minute limit as a spent quota, but says when to come back.
    if status == 402 or (_SAYS_NO_CREDIT.search(detail) and wait is None):
        return _NO_CREDIT
    if isinstance(error, types.AuthenticationError) or _SAYS_BAD_KEY.search(detail):
        return FaultDiagnosis("bad_key", "refused the key", f"Check {route.key_variable}.{_region_advice(route)}")
    if status == 403:
        remedy = f"Check {route.key_variable}, and that your account and country may use this model."
        return FaultDiagnosis("bad_key", "denied access", remedy + _region_advice(route))
    if isinstance(error, types.ContextWindowExceededError) or status == 413 or _SAYS_TOO_LARGE.search(detail):
        return _TOO_LARGE
    if is_rate_limit:
        return _THROTTLED
    if isinstance(error, types.NotFoundError):
        return _MISSING
    if status < 500:
        return _BAD_REQUEST
    # litellm turns Anthropic's 529 and Gemini's 503 into a 500, and 1.113 can type a 503 as a bad request.
    if status in (503, 529) or _SAYS_OVERLOADED.search(detail):
        return _OVERLOADED
    return _EMPTY if _SAYS_EMPTY.search(detail) else _UNREACHABLE


def _region_advice(route: ModelRoute) -> str:
    regions = route.preset.regions if route.preset else {}
    others = " or ".join(region for region, base in regions.items() if urlsplit(base).netloc != route.host)
    return f" A key works in one region only: if yours is {others}, set SEARCHOS_REGION to that." if others else ""


def _retry_after(error: Exception, detail: str) -> float | None:
    stated = retry_after(getattr(error, "litellm_response_headers", None) or {})
    hint = _RETRY_IN.search(detail)
    return float(hint[1]) if stated is None and hint else stated
