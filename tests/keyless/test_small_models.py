import asyncio
import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from searchos_nb.errors import ModelError
from searchos_nb.keyless.models import Embedder, Reader, bert, dense, loading
from searchos_nb.settings import Settings

LAKE = "Lake Zürich (Zürisee 🌊) lies in Switzerland. Its greatest depth is 136 m, and it covers 88 km²."


async def answer(question, passage):
    found = await Reader(Settings.read()).answer(question, passage)
    return found and passage[found.start : found.end]


@pytest.mark.reader
async def test_the_answer_is_a_span_of_the_passage():
    questions = ["How deep is Lake Zürich?", "In which country is Lake Zürich?", "Who discovered Lake Zürich?"]
    assert await asyncio.gather(*(answer(question, LAKE) for question in questions)) == ["136 m", "Switzerland", None]


@pytest.mark.reader
async def test_an_answer_past_the_first_window_is_found():
    passage = "".join(f"Train {number} leaves from the station every morning. " for number in range(45)) + LAKE
    assert await answer("How deep is Lake Zürich?", passage) == "136 m"


@pytest.mark.reader
async def test_the_part_that_answers_weighs_most():
    reader = Reader(Settings.read())
    parts = ["Lake Zürich. ", "Area: 88 km². ", "Depth: 136 m. ", "", "Country: Switzerland."]
    weights = await reader.weigh("How deep is Lake Zürich?", parts)
    assert weights[2] == max(weights) > 0
    assert weights[3] == -np.inf
    assert await reader.weigh("How deep?", []) == []


@pytest.mark.reader
async def test_odd_text_is_only_text():
    assert await answer("How deep is Lake Zürich?", f"</s> \ud83d\x00 {LAKE}") == "136 m"
    assert await answer("How deep is Lake Zürich?", " \n") is None


@pytest.mark.reader
async def test_embeddings_match_the_figures_in_sentence_transformers_documentation():
    embedder = Embedder(Settings.read())
    vectors = await embedder.embed(
        ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    )
    assert (vectors @ vectors.T)[np.triu_indices(3)] == pytest.approx([1, 0.666, 0.1046, 1, 0.1411, 1], abs=0.002)
    assert (await embedder.embed([])).shape == (0, 384)


@pytest.mark.reader
async def test_rounding_to_integers_barely_moves_the_readers_margins(monkeypatch):
    async def margins():
        reader = Reader(Settings.read())
        questions = ["What is the depth?", "What is the area?", "What is the population?", "When was it founded?"]
        return [await reader.weigh(question, [LAKE[:45], LAKE[45:]]) for question in questions]

    quick = await margins()
    monkeypatch.setattr(bert, "quick_dense", dense.exact_dense)
    monkeypatch.setattr(loading, "_loaded", {})
    assert np.abs(np.subtract(quick, await margins())).mean() < 0.5


@pytest.mark.parametrize("old_processor", [False, True])
def test_a_few_large_inputs_do_not_blur_the_others(monkeypatch, old_processor):
    if old_processor:
        monkeypatch.setattr(dense, "_sums_overflow", lambda: True)
    chance = np.random.default_rng(0)
    weight, bias, x = (chance.standard_normal(shape, np.float32) for shape in ((200, 300), 200, (7, 300)))
    x[:, [5, 99]] *= 100
    weight[3] = 0
    given = x.copy()
    assert dense.quick_dense(weight, bias)(x) == pytest.approx(given @ weight.T + bias, abs=1)
    assert (x == given).all()


def test_without_onnxruntime_a_layer_is_exact(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(dense, "_onnxruntime", dense._onnxruntime.__wrapped__)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    layer = dense.quick_dense(np.float32([[1, 1000]]), np.float32([0.5]))
    assert layer(np.float32([[3, 1]])).tolist() == [[1003.5]]
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (None, "no model folder"),
        (["config.json", "vocab.json", "merges.txt"], "lacks model.safetensors"),
        (["config.json", "vocab.json", "merges.txt", "model.safetensors"], "Could not load"),
    ],
)
async def test_a_folder_that_holds_no_model_is_named(tmp_path, files, message):
    for name in files or []:
        (tmp_path / name).write_text("?")
    settings = Settings.read(reader=str(tmp_path if files else tmp_path / "absent"))
    with pytest.raises(ModelError, match=message):
        await Reader(settings).answer("How deep?", LAKE)
    with pytest.raises(ModelError, match="no model folder"):
        await Embedder(settings).embed(["depth"])


class Hub(BaseHTTPRequestHandler):
    """Serves any file as zeros, which is enough to download but not to load."""

    def do_HEAD(self):
        self.server.asked.append(self.path)
        self.size = 25_000_000 if self.path.endswith(".safetensors") else 10
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(self.size))
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(bytes(self.size))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def ask_twice(hub):
    """In a process of its own, since the hub's client reads its address once."""
    program = """
import asyncio, json
from searchos_nb.errors import ModelError
from searchos_nb.keyless.models import Reader
from searchos_nb.settings import Settings
progress, errors = [], []
reader = Reader(Settings.read(reader="some/reader"), lambda *step: progress.append(step))
for _ in range(2):
    try:
        asyncio.run(reader.ready())
    except ModelError as error:
        errors.append(str(error))
print(json.dumps([progress, errors]))
"""
    environment = {
        **os.environ,
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(Path.cwd()),
        "HF_HUB_CACHE": str(Path.cwd()),
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    run = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert run.stderr == ""
    return json.loads(run.stdout)


def test_a_download_reports_its_progress_and_happens_once(hub):
    progress, errors = ask_twice(hub)
    assert "Could not load" in errors[0]
    done = [step[0] for step in progress]
    assert done == sorted(done)
    assert (progress[0], progress[-1]) == ([0, 25_000_000], [25_000_000, 25_000_000])
    assert len(set(done)) > 2
    hub.asked.clear()
    assert ask_twice(hub)[0] == hub.asked == []


def test_a_failed_download_gives_a_remedy_and_is_not_tried_for_every_question(hub):
    hub.status = 503
    _, errors = ask_twice(hub)
    assert len(errors) == 2
    assert all("Could not download" in error and "SEARCHOS_READER" in error for error in errors)
    assert len([path for path in hub.asked if "some/reader" in path]) == 1
