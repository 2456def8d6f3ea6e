"""The manual is true: its examples run, its commands exist, its links lead somewhere, and the API page is whole."""

import ast
import builtins
import inspect
import os
import re
import runpy
import shlex
import socket
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import get_args

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from markdown_it import MarkdownIt

import searchos
from searchos_nb import cli
from searchos_nb.settings import Settings
from searchos_nb.state.events import Status

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", "datasets/README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
RUN_ELSEWHERE = "docs/skills.md"  # by tests/skills/test_doc.py, which builds the site and the files that it describes
NOT_RUN = {"https://example.org/list": "needs the live web", "tls://scheduler": "needs a cluster"}
TAKE_SETTINGS = (searchos.research, searchos.enrich, searchos.brief, searchos.load)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def tokens(page):
    for token in MarkdownIt().enable("table").parse(text_of(page)):
        yield from (token, *(token.children or ()))


def blocks(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


# Python


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """An IPython shell in which the sample pages stand in for the web."""
    variables = dict(os.environ, IPYTHONDIR=str(tmp_path), SEARCHOS_SOURCES=str(searchos.sample()))
    monkeypatch.setattr(os, "environ", variables)
    hosts = []

    def no_network(host, *_, **__):
        hosts.append(host)
        raise socket.gaierror("An example must run offline.")

    monkeypatch.setattr(socket, "getaddrinfo", no_network)
    shell = InteractiveShell.instance()
    yield shell
    for session in sessions_in(shell):
        session.close()
    shell.cleanup()
    InteractiveShell.clear_instance()
    assert not hosts


def sessions_in(shell):
    return {value for value in shell.user_ns.values() if isinstance(value, searchos.Session)}


def stated_results(code):
    """Each line of the form `expression  # literal`."""
    for expression, comment in re.findall(r"^(\S.*?)  # (.+)$", code, re.MULTILINE):
        with suppress(SyntaxError, ValueError):
            yield expression, ast.literal_eval(comment)


def check_calls(code):
    """For an example that cannot run here: every name exists, and every call fits its function's signature."""
    tree, names = ast.parse(code), vars(builtins).copy()
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    exec(compile(ast.Module(imports, []), "example", "exec"), names)
    used = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assigned = {node.id for node in used if isinstance(node.ctx, ast.Store)}
    assert not {node.id for node in used} - assigned - names.keys()
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        function = eval(ast.unparse(call.func), names)
        bound = inspect.signature(function).bind(*call.args, **{word.arg: word.value for word in call.keywords})
        if function in TAKE_SETTINGS:
            assert bound.arguments.get("options", {}).keys() <= Settings.model_fields.keys()


@pytest.mark.parametrize("page", [page for page in pages_with("python") if page != RUN_ELSEWHERE])
def test_the_examples_run_in_order(page, shell):
    for code in blocks(page, "python"):
        if any(mark in code for mark in NOT_RUN):
            check_calls(code)
            continue
        shell.run_cell(code).raise_error()
        for session in sessions_in(shell):
            assert session.wait(60).evidence.chosen.any() and session.verify().empty
        for expression, result in stated_results(code):
            assert shell.ev(expression) == result, expression


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("searchos.research(question)", AssertionError),
        ("searchos.research('Why?', efort='low')", AssertionError),
        ("searchos.Budget(dollars=1)", TypeError),
        ("searchos.search('Why?')", AttributeError),
    ],
)
def test_a_wrong_example_is_caught_without_running_it(code, error):
    with pytest.raises(error):
        check_calls(f"import searchos\n{code}")


@pytest.mark.parametrize("page", pages_with("toml"))
def test_the_settings_files_are_valid(page):
    for code in blocks(page, "toml"):
        if "project" not in (names := tomllib.loads(code).keys()):  # that one is a package's pyproject.toml
            Path("searchos.toml").write_text(code, encoding="utf-8")
            assert names <= Settings.read().model_fields_set


# The shell


def help_of(words, monkeypatch, capsys):
    """What `--help` prints for a command of this project's, or of Dask's."""
    match words:
        case ["python", "-m", module, *_] if module != "searchos":
            program, arguments = module, []
        case ["dask", command, *_]:
            program, arguments = f"distributed.cli.dask_{command}", []
        case ["python", "-m", "searchos", *rest] | ["searchos", *rest]:
            program, arguments = "searchos", rest[:1]
    monkeypatch.setattr(sys, "argv", [program, *arguments, "--help"])
    with pytest.raises(SystemExit) as ended:
        runpy.run_module(program, run_name="__main__")
    assert not ended.value.code, words
    return capsys.readouterr().out


def check_command(words, monkeypatch, capsys):
    match words:
        case ["make", target, *rest]:
            assert re.search(f"^{target}:", text_of("Makefile"), re.MULTILINE), words
            if target == "bench":
                check_areas(word.removeprefix("ARGS=") for word in rest)
        case ["python", "-m", "eval.bench", *areas]:
            check_areas(areas)
        case ["pip", "install", package]:
            extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
            assert package in (".", *(f".[{extra}]" for extra in extras)), words
        case ["python", "-m", "http.server", *_]:
            pass
        case ["searchos" | "dask" | "python", _, *_]:
            offered = re.findall(r"--?[\w-]+", help_of(words, monkeypatch, capsys))
            own = " ".join(words[2 * (words[0] == "python") :]).partition(" -- ")[0]
            assert not set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", own)) - set(offered), words


def check_areas(areas):
    assert [area for area in areas if area.islower() and not (ROOT / f"eval/bench/{area}.py").exists()] == []


def words_of(line):
    words = shlex.split(line.removeprefix(".venv/bin/"), comments=True)
    return words[1:] if words and "=" in words[0] else words


@pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")
@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_their_options_exist(page, monkeypatch, capsys):
    for line in filter(None, "".join(blocks(page, "sh")).splitlines()):
        words = words_of(line)
        assert words[0] in ("searchos", "python", "make", "pip", "dask", "export"), line
        if words[0] == "searchos":
            cli.parse(words[1:])
        check_command(words, monkeypatch, capsys)
    for span in spans(page):
        if re.match(r"(\w+=\S+ )?(searchos|python|make|pip) ", span):
            check_command(words_of(span), monkeypatch, capsys)


@pytest.mark.parametrize("page", PAGES)
def test_the_variables_are_settings(page):
    named = {name.lower().partition("__")[0] for name in re.findall(r"\bSEARCHOS_([A-Z_]+)", text_of(page))}
    assert named <= Settings.model_fields.keys()


# Links


def anchors(page):
    """As GitHub makes them."""
    parsed = MarkdownIt().parse(text_of(page))
    titles = [parsed[place + 1].content for place, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    addresses = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    for path, _, anchor in (address.partition("#") for address in addresses if address and "://" not in address):
        yield (((ROOT / page).parent / path) if path else ROOT / page).resolve(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.exists() or (anchor and anchor not in anchors(to))]
    assert not broken


def test_the_readme_leads_to_every_page():
    assert set(ROOT.resolve().glob("docs/*.md")) <= {target for target, _ in links("README.md")}


# The API page


def names_in(page):
    return {span.partition("(")[0] for span in spans(page)}


def members(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_every_public_name_is_described():
    assert {*searchos.__all__, *members(searchos.Session), *get_args(Status)} <= names_in("docs/api.md")
    assert members(searchos.Brief) <= names_in("docs/brief.md")


def test_every_column_of_the_evidence_is_described():
    lakes = pd.DataFrame({"Lake": ["Lake Thun"]})
    session = searchos.enrich(lakes, ["Outflow"], sources=[searchos.sample()]).wait(60)
    assert set(session.evidence.columns) <= names_in("docs/api.md")


def test_the_signatures_are_real():
    for name, listed in (m.groups() for span in spans("docs/api.md") if (m := re.fullmatch(r"(\w+)\((.*)\)", span))):
        function = getattr(searchos if name in searchos.__all__ else searchos.Session, name)
        real = [parameter for parameter in inspect.signature(function).parameters if parameter != "self"]
        named, more, _ = listed.partition("...")
        written = re.findall(r"\w+", named)
        assert written == (real[: len(written)] if more else real), name
