import json

import pytest

from eval.score import main
from tests.support.model import BAD_KEY, ScriptedModel
from tests.support.server import in_turn

RULES = {
    "required": ["lake", "origin"],
    "unique_columns": ["lake"],
    "eval_pipeline": {
        "lake": {"preprocess": ["norm_str"], "metric": ["exact_match"]},
        "origin": {"preprocess": ["norm_str"], "metric": ["llm_judge"], "criterion": "The same cause."},
    },
}
TABLE = "| Lake | Origin |\n|-|-|\n| Léman | ice |\n| Zug | glacial |\n| Sihl | glacial |"


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEARCHOS_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("SEARCHOS_MODEL", raising=False)
    task = {"instance_id": "a", "query": "Lakes?", "language": "en", "evaluation": json.dumps(RULES)}
    (tmp_path / "widesearch.jsonl").write_text(json.dumps(task))
    (tmp_path / "widesearch_gold").mkdir()
    (tmp_path / "widesearch_gold/a.csv").write_text("Lake,Origin\nGeneva,glacial\nZug,glacial\nSihl,dam")

    def run(*options, line=None, model=None):
        if model:
            monkeypatch.setenv("SEARCHOS_API_BASE", model.url)
            options = (*options, "--judge", "openai/scripted")
        (tmp_path / "answers.jsonl").write_text(json.dumps(line or {"id": "a", "prediction": TABLE}))
        main(["--benchmark", "widesearch", "--data", ".", *options, "answers.jsonl"])
        return json.loads(capsys.readouterr().out)

    return run


def knowing(request):
    asked = json.loads(request.messages[-1]["content"].partition("\n")[0])
    if "pairs" in asked:
        assert asked["criterion"] == "The same cause."
        return {"entries": [{"number": int(n), "right": p["submitted"] == "ice"} for n, p in asked["pairs"].items()]}
    meant = {"Léman": "Geneva", "name": "lake"}
    numbers = {name: int(number) for number, name in asked["reference"].items()}
    return {"entries": [{"number": int(n), "reference": numbers[meant[s]]} for n, s in asked["submitted"].items()]}


def test_the_exact_judge_accepts_only_equal_texts(score):
    line = score("--judge", "exact")
    assert (line["id"], line["item_f1"], line["row_f1"], line["success"]) == ("a", 0.5, 0.3333, 0)


def test_a_model_matches_headers_and_keys_and_marks_cells_once(score):
    line = {"id": "a", "prediction": TABLE.replace("Lake", "Name")}
    with ScriptedModel(knowing) as model:
        first, second = score(line=line, model=model), score(line=line, model=model)
    assert (first["item_f1"], first["row_f1"]) == (0.8333, 0.6667)
    assert second == first
    assert len(model.requests) == 3


@pytest.mark.parametrize(
    ("reply", "options", "cause"),
    [(BAD_KEY, (), "key"), ({"entries": []}, (), "no usable reply"), ({"entries": []}, ("--usd", "0"), "--usd")],
)
def test_a_judge_that_fails_gives_no_score(score, capsys, reply, options, cause):
    with ScriptedModel(in_turn(reply)) as model, pytest.raises(SystemExit, match=cause):
        score(*options, model=model)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("line", "cause"), [(None, "--judge exact"), ({"id": "b", "prediction": ""}, "no task 'b'"), ({"id": "a"}, "needs")]
)
def test_bad_input_names_its_cause(score, line, cause):
    with pytest.raises(SystemExit, match=cause):
        score(line=line)
