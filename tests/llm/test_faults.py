import asyncio
import socket
import time
import traceback

import pytest

from searchos_nb.errors import ModelError
from searchos_nb.llm import utf8_size
from tests.support.model import BAD_KEY, NO_QUOTA, Fault, Raw, Reply, overflow, throttled

LIMA = {"city": "Lima"}


async def failure(gateway, *arguments):
    with pytest.raises(ModelError) as caught:
        await gateway.ask(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("reply", "fault", "requests"),
    [
        (BAD_KEY, "bad_key", 1),
        (Fault(400, "API key not valid. Please pass a valid API key."), "bad_key", 1),
        (NO_QUOTA, "out_of_quota", 1),
        (Fault(402, "Insufficient Balance"), "out_of_quota", 1),
        (Fault(400, "Your credit balance is too low."), "out_of_quota", 1),
        (Fault(404, "The model does not exist."), "missing", 1),
        (Fault(413), "too_large", 1),
        (Fault(429, "Request too large for this model on tokens per min."), "too_large", 1),
        (throttled(0), "throttled", 8),
        (Fault(429, "You exceeded your current quota. Please retry in 0.01s."), "throttled", 8),
        (throttled(3600), "throttled", 1),
        (Fault(429, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "throttled", 1),
        (Fault(500, "Down\nfor repairs."), "unreachable", 3),
        (Fault(503), "throttled", 8),
        (Fault(529), "throttled", 8),
        (Fault(403, "Country, region, or territory not supported"), "bad_key", 1),
        (Raw("<html>Sign in</html>"), "unreachable", 3),
        (Fault(400), "bad_request", 2),
    ],
)
async def test_each_failure_is_named_in_a_line_and_costs_nothing(rig, capfd, reply, fault, requests):
    gateway = rig(reply)
    error = await failure(gateway)
    assert (error.fault, len(gateway.requests), gateway.usage.calls) == (fault, requests, 0)
    assert "openai/scripted" in str(error)
    assert "\n" not in str(error)
    assert capfd.readouterr() == ("", "")


async def test_a_closed_port_is_unreachable(rig):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        gateway = rig(LIMA, api_base=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        assert (await failure(gateway)).fault == "unreachable"
    assert gateway.usage.calls == 0


async def test_a_key_that_the_server_echoes_goes_no_further(rig, monkeypatch):
    monkeypatch.setenv("WORK", "sk-made-up-for-this-test")
    gateway = rig(lambda request: Fault(401, request.headers["Authorization"]), profile={"api_key_variable": "WORK"})
    error = await failure(gateway)
    assert gateway.requests[0].headers["Authorization"] == "Bearer sk-made-up-for-this-test"
    assert "made-up" not in "".join(traceback.format_exception(error))
    assert error.__context__ is None
    assert "Check WORK" in str(error)


async def test_a_passing_fault_is_retried(rig):
    gateway = rig(Fault(500), throttled(), LIMA)
    assert (await gateway.ask()).city == "Lima"
    assert gateway.usage.calls == 1


async def test_retry_after_holds_back_every_session(rig):
    times = []

    def script(request):
        times.append(time.monotonic())
        return throttled(0.6) if len(times) == 1 else LIMA

    first = rig(script)
    second = rig(server=first.server)
    asking = asyncio.create_task(first.ask())
    while not times:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.4)
    await asyncio.gather(asking, second.ask())
    assert min(times[1:]) - times[0] >= 0.6


@pytest.mark.parametrize("limit", [{"rpm": 1200}, {"tpm": 120_000}])
async def test_sessions_share_the_rate_limits(rig, limit):
    first = rig(LIMA, profile=limit, share=0.5)
    second = rig(server=first.server, profile=limit, share=0.5)
    await first.ask()
    began = time.monotonic()
    await asyncio.gather(*(gateway.ask(letter * 300) for gateway in (first, second) for letter in "abc"))
    assert time.monotonic() - began >= 5 * 0.1


async def test_calls_at_once_are_limited(rig, monkeypatch):
    monkeypatch.setattr("searchos_nb.llm.endpoint.MAX_CONCURRENT_CALLS", 2)
    gateway = rig(Reply(LIMA, delay=0.1))
    await asyncio.gather(*(gateway.ask(letter) for letter in "abcdef"))
    assert gateway.server.peak <= 2


async def test_a_time_out_is_charged(rig):
    gateway = rig(Reply(LIMA, delay=30), profile={"timeout": 0.1})
    error = await failure(gateway)
    assert (error.fault, gateway.usage.calls) == ("unreachable", 3)
    assert "timeout" in str(error)


@pytest.mark.parametrize(
    ("parameter", "status", "message"),
    [
        ("response_format", 400, "This response_format type is unavailable now"),
        ("response_format", 500, "('body', 'response_format', 'type'): Input should be 'text' or 'json_object'"),
        ("temperature", 400, "Unsupported value: 'temperature' does not support 0 with this model."),
        ("max_tokens", 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    ],
)
async def test_a_refused_parameter_is_dropped_for_good(rig, parameter, status, message):
    gateway = rig(lambda request: Fault(status, message) if parameter in request.body else LIMA)
    await gateway.ask("one")
    await gateway.ask("two")
    assert [parameter in request.body for request in gateway.requests] == [True, False, False]
    assert (gateway.requests[-1].max_tokens, gateway.requests[-1].wants) == (1500, "Capital")


async def test_a_refusal_with_no_reason_is_tried_without_response_format(rig):
    gateway = rig(lambda request: Fault(422) if "response_format" in request.body else LIMA)
    assert (await gateway.ask()).city == "Lima"


async def test_a_model_with_no_system_role_gets_the_instructions_from_the_user(rig):
    refusal = Fault(400, "System role not supported")
    gateway = rig(lambda request: refusal if request.messages[0]["role"] == "system" else LIMA)
    await gateway.ask()
    assert gateway.requests[-1].messages == [{"role": "user", "content": "Name the capital.\n\nPeru?"}]


async def test_a_limit_on_output_is_learnt(rig):
    refusal = Fault(400, "max_tokens is too large: 1500. This model supports at most 1024 completion tokens.")
    gateway = rig(lambda request: refusal if request.max_tokens > 1024 else LIMA)
    await gateway.ask()
    assert [request.max_tokens for request in gateway.requests] == [1500, 1024]


@pytest.mark.parametrize("refusal", [overflow(4096), Fault(400, "The context window was exceeded.")])
async def test_room_shrinks_until_the_prompt_fits(rig, refusal):
    gateway = rig(lambda request: refusal if len(request.text) > 4096 * 4 else LIMA)
    await gateway.models.ready()
    rooms = []
    while (room := gateway.models.max_prompt_size("judge")) > 4096 * 4:
        assert room not in rooms
        rooms.append(room)
        assert (await failure(gateway, "x" * room)).fault == "too_large"
    assert 1 <= len(rooms) <= 5
    assert (await gateway.ask("x" * room)).city == "Lima"


async def test_the_reply_gives_way_when_the_prompt_alone_fits(rig):
    gateway = rig(lambda request: overflow(4096) if request.max_tokens + len(request.text) // 4 > 4096 else LIMA)
    assert (await gateway.ask("x" * 3000, max_tokens=4000)).city == "Lima"


async def test_a_prompt_past_a_known_window_is_not_sent(rig):
    gateway = rig(LIMA, profile={"window": 2048})
    text = "湖" * 2500
    assert (await failure(gateway, text)).fault == "too_large"
    assert utf8_size(text) > gateway.models.max_prompt_size("judge") > len(text)
    assert not gateway.requests
