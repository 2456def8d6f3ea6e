import base64
import hashlib
import json
from dataclasses import asdict

import huggingface_hub
import pytest

from eval.benchmarks import load
from searchos_nb.errors import BadInput, WebError

TASK = {
    "id": "lakes",
    "question": "How deep is Lake Zug?",
    "columns": [{"name": "Lake"}, {"name": "Depth (m)", "type": "number"}],
    "key": ["Lake"],
    "entities": ["Zug"],
    "gold": [{"Lake": "Zug", "Depth (m)": 198}],
}
QUESTION = "Which lake is the deepest in Switzerland, and in which cantons does it lie?"


@pytest.fixture
def data(tmp_path):
    secret = hashlib.sha256(b"bird").digest() * 3
    hidden = base64.b64encode(bytes(a ^ b for a, b in zip(QUESTION.encode(), secret, strict=False))).decode()
    rules = {"required": ["lake"], "unique_columns": ["lake"], "eval_pipeline": {}}
    files = {
        "gisa/encrypted_question.jsonl": json.dumps(
            {"id": 7, "question": hidden, "answer_type": "item", "canary": "bird"}
        ),
        "gisa/answer/7.csv": "Maggiore",
        "widesearch/widesearch.jsonl": json.dumps(
            {"instance_id": "a", "query": QUESTION, "language": "en", "evaluation": json.dumps(rules)}
        ),
        "widesearch/widesearch_gold/a.csv": "Lake,Note\nMaggiore,x",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("name", ["gisa", "widesearch"])
def test_a_task_holds_its_question_and_nothing_of_its_gold(data, name):
    for folder in (data, data / name):
        benchmark = load(name, folder)
        (task,) = benchmark.tasks
        assert asdict(task) == {"id": task.id, "question": QUESTION, "language": "en"} | dict.fromkeys(
            ("columns", "key", "rows"), ()
        )
        assert benchmark.gold[task.id].table().to_numpy().tolist() == [["Maggiore"]]
        assert QUESTION not in repr(task) + repr(benchmark)


def test_without_a_folder_the_set_comes_from_the_hub(data, monkeypatch):
    def snapshot(repository, *, repo_type, allow_patterns):
        if (repository, repo_type) != ("RUC-NLPIR/GISA", "dataset"):
            raise OSError("offline")
        return str(data / "gisa")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot)
    assert load("gisa").tasks[0].id == "7"
    with pytest.raises(WebError, match="--data"):
        load("widesearch")


def test_missing_data_is_named(data):
    (data / "gisa/answer/7.csv").unlink()
    for name, folder, cause in [("gisa", data, r"7\.csv"), ("gisa", data / "x", "holds"), ("wide", data, "is not")]:
        with pytest.raises(BadInput, match=cause):
            load(name, folder)


def test_a_task_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "mine.jsonl"
    path.write_bytes(f"\ufeff{json.dumps(TASK)}\r\n\r\n".encode())
    (task,) = load(str(path)).tasks
    assert (task.key, task.rows, task.columns[1].type) == (("Lake",), ("Zug",), "number")
    assert "198" not in str(asdict(task))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[1]", "one JSON object"),
        ('{"id": "b"}', "lacks 'columns'"),
        (json.dumps(TASK), "used twice"),
        (json.dumps(TASK | {"key": "Lake"}), "its key"),
        (json.dumps(TASK | {"columns": [{"name": "Lake", "type": "water"}]}), "not a type"),
    ],
)
def test_a_bad_task_is_refused_with_its_line(tmp_path, line, cause):
    path = tmp_path / "mine.jsonl"
    path.write_text(f"{json.dumps(TASK)}\n{line}")
    with pytest.raises(BadInput, match=f"line 2: .*{cause}"):
        load(str(path))
