import asyncio
import textwrap
from dataclasses import replace

import pytest

from searchos_nb.errors import BadInput, SkillError
from searchos_nb.pages import parse
from searchos_nb.skills import runner
from tests.support.server import Reply, Server, redirect

PAGE = '<title>Orta</title><p>A lake.</p><script>lake = {"depth": 143, "shore": "Om\\u00e9gna"}</script>'


@pytest.fixture
def call(make, write, server):
    """Runs the body of a script's `run`, with `url` a page on its one host."""
    server.routes["/lake"] = PAGE

    async def call(body, **options):
        script = "import json, re\ndef run(url: str):\n" + textwrap.indent(body, "    ")
        write("mine", script=script, hosts=f"127.0.0.1:{server.port}")
        return await make(**{"allow": ["127.0.0.1"], **options}).call("mine", {"url": server.url("/lake")})

    return call


def limit(monkeypatch, **limits):
    monkeypatch.setattr(runner, "LIMITS", replace(runner.LIMITS, **limits))


async def test_a_script_gives_a_page_that_parses_again(call, server):
    page = await call('return json.loads(re.search("{.*}", fetch(url)["source"]).group(0))')
    assert {field.label: field.value.text for field in page.document.fields} == {"depth": "143", "shore": "Omégna"}
    assert (page.url, page.via) == (server.url("/lake"), "skill mine")
    assert parse(page.body, page.url, page.content_type) == page.document


@pytest.mark.parametrize("body", ["while True: pass", "import time\ntime.sleep(9)"])
async def test_time_is_limited(call, monkeypatch, body):
    limit(monkeypatch, seconds=0.2)
    with pytest.raises(SkillError, match="TimeoutError"):
        await call(body)


async def test_a_script_cannot_catch_its_time_limit(call, monkeypatch):
    limit(monkeypatch, seconds=0.2)
    with pytest.raises(SkillError, match="TimeoutError"):
        await call("while True:\n  try:\n    while True: pass\n  except BaseException: pass")


async def test_waiting_for_pages_is_limited(call, server, monkeypatch):
    monkeypatch.setattr(runner, "CALL_SECONDS", 0.3)
    server.latency = 0.5
    with pytest.raises(SkillError, match=r"over 0\.3 s"):
        await call("fetch(url)")


async def test_memory_is_limited(call):
    with pytest.raises(SkillError, match="MemoryError"):
        await call("kept = []\nwhile True: kept.append('x' * 10_000_000)")


async def test_output_is_limited(call):
    with pytest.raises(SkillError, match="over the limit of 1,000,000"):
        await call("fetch(url)\nreturn [{'name': 'Orta'}] * 100_000")


async def test_fetches_are_limited(call, server):
    with pytest.raises(SkillError, match="at most 20"):
        await call("for n in range(99): fetch(url, {'n': n})")
    assert len(server.requests("/lake")) == 20


async def test_printing_goes_nowhere(call, capfd):
    await call("print('noise')\nfetch(url)")
    assert "noise" not in "".join(capfd.readouterr())


async def test_there_are_no_files(call, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    for body in (f"open('{tmp_path}/notes.txt').read()", f"open('{tmp_path}/new.txt', 'w').write('x')"):
        with pytest.raises(SkillError, match="PermissionError"):
            await call(body)
    with pytest.raises(BadInput, match="not among the skill's hosts"):
        await call(f"fetch('file://{tmp_path}/notes.txt')")
    assert not (tmp_path / "new.txt").exists()


@pytest.mark.parametrize(
    ("body", "refusal"),
    [
        ("import os\nos.getenv('HOME')", "not supported"),
        ("import os\nos.environ", "not supported"),
        ("import socket", "No module named"),
        ("import subprocess", "No module named"),
    ],
)
async def test_there_is_no_environment_socket_or_process(call, body, refusal):
    with pytest.raises(SkillError, match=refusal):
        await call(body)


async def test_only_declared_hosts_are_fetched(call, server):
    with Server({"/": PAGE}) as other:
        with pytest.raises(BadInput, match="not among the skill's hosts"):
            await call(f"fetch('{other.url('/')}')")
        assert not other.log
        server.routes["/away"] = redirect(other.url("/"))
        with pytest.raises(BadInput, match="not among the skill's hosts"):
            await call(f"fetch('{server.url('/away')}')")


async def test_declaring_a_private_host_does_not_open_it(call, server):
    with pytest.raises(BadInput, match="private address"):
        await call("fetch(url)", allow=[])
    assert not server.log


@pytest.mark.parametrize("value", ["999", "14", "43", "'Lake Como'"])
async def test_a_script_cannot_invent_a_value(call, value):
    with pytest.raises(SkillError, match="in no page that it fetched"):
        await call(f"fetch(url)\nreturn {{'depth': {value}}}")


async def test_a_result_stays_text(call, server):
    server.routes["/data"] = {"name": "<b>x</b></dd><dt>y"}
    page = await call(f"return fetch('{server.url('/data')}')['json']")
    assert [field.value.text for field in page.document.fields] == ["<b>x</b></dd><dt>y"]


async def test_loading_a_skill_does_not_run_it(make, write, tmp_path):
    write("mine", script=f"open('{tmp_path}/ran', 'w')\ndef run(): ...", hosts="a.test")
    assert not make().warnings and not (tmp_path / "ran").exists()


READ = (
    'import re\ndef read(url):\n    return {"Depth (m)": re.search(r"depth\\D+(\\d+)", fetch(url)["source"]).group(1)}'
)


async def test_a_matching_url_goes_to_its_skill_and_keeps_its_own_content(make, write, server):
    write("mine", script=READ, hosts="127.0.0.1", paths="/lakes/*")
    server.routes |= {f"/lakes/{n}": PAGE for n in range(8)}
    skills = make(allow=["127.0.0.1"])
    assert await skills.open(server.url("/about")) is None
    assert await skills.open(server.url("/lakes/gone")) is None
    for page in await asyncio.gather(*(skills.open(server.url(f"/lakes/{n}")) for n in range(8))):
        assert "A lake." in page.document.text
        assert [(field.label, field.value.text) for field in page.document.fields[:1]] == [("Depth (m)", "143")]


async def test_a_skill_that_fails_twice_is_not_tried_again(make, write, server):
    write("mine", script=READ, hosts="127.0.0.1")
    server.routes["/new"] = Reply("<title>Orta</title><p>We have a new look.</p>")
    skills = make(allow=["127.0.0.1"])
    for _ in range(2):
        with pytest.raises(SkillError, match=r"mine failed: AttributeError.*line 3"):
            await skills.open(server.url("/new"))
    assert await skills.open(server.url("/new")) is None


async def test_with_sources_a_script_runs_only_for_a_site_among_them(call, server):
    with pytest.raises(BadInput, match="cannot be called"):
        await call("fetch(url)", sources=["."])
    assert not server.log
    assert await call("fetch(url)", sources=[server.url("/lake")])
