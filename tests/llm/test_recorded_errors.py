"""Each provider's own words, as its users have reported them, through litellm's client for that provider."""

import time

import pytest

from searchos_nb.errors import ModelError
from searchos_nb.llm import endpoint
from tests.llm.conftest import Capital
from tests.llm.test_providers import CLAUDE, LIMA
from tests.support.model import Fault, Raw, Reply
from tests.support.server import in_turn

HAIKU, FLASH, GROQ = "anthropic/claude-haiku-5-5", "gemini/gemini-3.8-flash", "groq/openai/gpt-oss-20b"
GPT, ROUTED, MINIMAX = "openai/gpt-6-luna", "openrouter/openai/gpt-6.2-sol", "minimax/MiniMax-M3"


def anthropic(status, kind, message):
    return Raw({"type": "error", "error": {"type": kind, "message": message}}, status)


def gemini(code, message, **more):
    return Raw({"error": {"code": code, "message": message, **more}}, code)


def gemini_quota(quota):
    message = "You exceeded your current quota, please check your plan and billing details. Please retry in 0.01s."
    return gemini(429, message, status="RESOURCE_EXHAUSTED", details=[{"violations": [{"quotaId": quota}]}])


def groq(status, words):
    return Fault(status, words.format("for model `openai/gpt-oss-20b` on"), "rate_limit_exceeded")


def completion(**message):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": None, **message}}
    return Raw({"id": "1", "object": "chat.completion", "created": 0, "model": "x", "choices": [choice]})


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        (ROUTED, Fault(403, 'openai/gpt-6.2-sol requires moderation on OpenAI. Your input was flagged for "hate".')),
        ("xai/grok-4.3", Raw({"error": "Content violates usage guidelines. Failed check: SAFETY_CHECK_TYPE"}, 403)),
        ("dashscope/qwen3.8-flash", Fault(400, "Input data may contain inappropriate content.")),
        ("deepseek/deepseek-flash", Fault(400, "Content Exists Risk")),
        ("moonshot/kimi-k3", Fault(400, "The request was rejected because it was considered high risk")),
        ("zai/glm-5.3", Fault(400, "System detected potentially unsafe or sensitive content in input", "1301")),
        (MINIMAX, Fault(422, "input new_sensitive (1026)")),
        (GPT, Fault(400, "Invalid prompt: your prompt was flagged as potentially violating our usage policy.")),
        (GPT, completion(refusal="I cannot help with that.")),
        (GPT, Reply("", "content_filter")),
        (HAIKU, Raw(CLAUDE.body | {"content": [], "stop_reason": "refusal"})),
        (HAIKU, anthropic(400, "invalid_request_error", "Output blocked by content filtering policy")),
        (
            FLASH,
            Raw({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": {"promptTokenCount": 5}}),
        ),
    ],
)
async def test_declined_content_is_sent_once_and_changes_no_later_request(rig, model, refusal):
    gateway = rig(refusal, model=model, api_key="made-up")
    for _ in range(3):
        with pytest.raises(ModelError, match="declined the content") as caught:
            await gateway.ask()
        assert caught.value.fault == "declined"
    assert [request.body for request in gateway.requests] == [gateway.requests[0].body] * 3


@pytest.mark.parametrize(
    ("model", "reply", "fault", "words", "requests"),
    [
        (FLASH, gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "out_of_quota", "daily quota", 1),
        (FLASH, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"), "throttled", "rate-limited", 8),
        (GROQ, groq(429, "Rate limit reached {} tokens per day (TPD): Limit 200000"), "out_of_quota", "daily quota", 1),
        (ROUTED, Fault(429, "Rate limit exceeded: free-models-per-day"), "out_of_quota", "daily quota", 1),
        (
            HAIKU,
            anthropic(400, "invalid_request_error", "You have reached your specified API usage limits."),
            "out_of_quota",
            "raise the limit",
            1,
        ),
        (HAIKU, anthropic(529, "overloaded_error", "Overloaded"), "throttled", "is overloaded", 8),
        (FLASH, gemini(503, "The model is overloaded. Please try again later."), "throttled", "is overloaded", 8),
        (FLASH, gemini(503, "This model is currently experiencing high demand."), "throttled", "is overloaded", 8),
        (MINIMAX, Fault(500, "insufficient balance (1008)"), "out_of_quota", "out of credit", 1),
        (MINIMAX, Raw({"base_resp": {"status_code": 1008}}), "unreachable", "the account's credit", 3),
        ("moonshot/kimi-k3", Fault(401, "Invalid Authentication"), "bad_key", "SEARCHOS_REGION", 1),
    ],
)
async def test_quotas_overload_and_keys_are_told_apart(rig, model, reply, fault, words, requests):
    gateway = rig(reply, model=model, api_key="made-up")
    with pytest.raises(ModelError, match=words) as caught:
        await gateway.ask()
    assert (caught.value.fault, len(gateway.requests)) == (fault, requests)


async def test_overload_is_waited_out(rig):
    gateway = rig(*[anthropic(529, "overloaded_error", "Overloaded")] * 6, CLAUDE, model=HAIKU, api_key="made-up")
    assert (await gateway.ask()).city == "Lima"
    assert gateway.usage.calls == 1


def free_groq(request):
    requested = request.characters // 4 + request.max_tokens
    refusal = groq(413, f"Request too large {{}} tokens per minute (TPM): Limit 8000, Requested {requested}")
    return refusal if requested > 8000 else Reply(LIMA, tokens=(10, 1))


async def test_requests_come_to_fit_a_free_tier(rig, monkeypatch):
    monkeypatch.setattr(endpoint.ModelEndpoint, "seconds_for", lambda *_: 0)
    gateway = rig(free_groq, model=GROQ, api_key="made-up")
    await gateway.ask()
    room = gateway.models.max_prompt_size("judge")
    assert room > 15_000
    await gateway.ask("x" * (room - 100), max_tokens=5000)
    assert len(gateway.requests) == 3


async def test_a_stated_limit_on_tokens_paces_later_calls(rig):
    gateway = rig(free_groq, model=GROQ, api_key="made-up")
    began = time.monotonic()
    await gateway.ask("x" * 200)
    await gateway.ask()
    assert time.monotonic() - began >= 60 * (200 // 3) / 8000


async def test_a_limit_on_output_a_minute_lowers_only_the_output(rig):
    refusal = groq(429, "Request too large {} output tokens per minute (OTPM): Limit 1000, Requested 1456")
    gateway = rig(lambda request: refusal if request.max_tokens > 1000 else LIMA, model=GROQ, api_key="made-up")
    await gateway.ask()
    assert (gateway.requests[-1].max_tokens, gateway.models.max_prompt_size("judge") > 100_000) == (1000, True)


async def test_a_small_prompt_that_is_called_too_large_leaves_room_to_work(rig):
    gateway = rig(Fault(413))
    with pytest.raises(ModelError):
        await gateway.ask()
    assert gateway.models.max_prompt_size("judge") == endpoint.MIN_PROMPT_BYTES


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
async def test_an_object_that_comes_only_as_reasoning_is_used_and_stored(rig, field):
    gateway = rig(completion(**{field: 'Not {"city": "Cusco"}, but:\n```json\n{"city": "Lima"}\n```'}))
    assert [(await gateway.ask()).city for _ in range(2)] == ["Lima", "Lima"]
    assert len(gateway.requests) == 1


async def test_a_draft_among_the_thoughts_is_no_answer(rig):
    gateway = rig(in_turn(completion(reasoning_content='Maybe {"city": "Cusco"}. No, that is wrong.'), LIMA))
    assert (await gateway.ask()).city == "Lima"


async def test_should_anthropic_drop_output_format_the_schema_goes_in_the_prompt(rig):
    refusal = anthropic(400, "invalid_request_error", "output_format: Extra inputs are not permitted")
    gateway = rig(lambda request: refusal if "output_format" in request.body else CLAUDE, model=HAIKU, api_key="key")
    for question in ("one", "two"):
        await gateway.ask(question)
    assert ["output_format" in request.body for request in gateway.requests] == [True, False, False]


GEMINI = Raw(
    {
        "candidates": [{"content": {"role": "model", "parts": [{"text": '{"city": "Lima"}'}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 5, "candidatesTokenCount": 5, "totalTokenCount": 10},
    }
)


class Place(Capital):
    """A reply whose schema is refused."""


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (HAIKU, "The compiled grammar is too large, which would cause performance issues. Simplify your tool schemas"),
        (HAIKU, "Schema is too complex for compilation."),
        (HAIKU, "Schemas contains too many parameters with union types (20 parameters with type arrays or anyOf)."),
        (FLASH, "The specified schema produces a constraint that has too many states for serving."),
        (GPT, "Invalid schema for response_format 'Place': 6 levels of nesting exceeds limit of 5."),
    ],
)
async def test_a_schema_past_the_limits_goes_in_the_prompt_and_others_are_still_enforced(rig, model, words):
    refusal, answer = {
        HAIKU: (anthropic(400, "invalid_request_error", words), CLAUDE),
        FLASH: (gemini(400, words, status="INVALID_ARGUMENT"), GEMINI),
        GPT: (Fault(400, words), LIMA),
    }[model]
    gateway = rig(refusal, answer, model=model, api_key="made-up")
    for question in ("one", "two"):
        assert (await gateway.ask(question, reply=Place)).city == "Lima"
    await gateway.ask()
    assert ["fits this schema" in str(request.body) for request in gateway.requests] == [False, True, True, False]


async def test_a_schema_that_gemini_refuses_with_no_reason_goes_in_the_prompt(rig):
    refusal = gemini(400, "Request contains an invalid argument.", status="INVALID_ARGUMENT")
    gateway = rig(refusal, GEMINI, model=FLASH, api_key="made-up")
    assert (await gateway.ask()).city == "Lima"
    assert "fits this schema" in str(gateway.requests[1].body)
