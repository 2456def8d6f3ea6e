"""The manual is true: its examples run, its commands exist, its links lead somewhere, and the API page is current."""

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
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import get_args

import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from markdown_it import MarkdownIt

import searchos
from scripts import api_reference
from searchos_nb import cli
from searchos_nb.pages.compose import compose
from searchos_nb.settings import Settings
from searchos_nb.state.events import Status
from tests.support import lakes, prompts

ROOT = Path(__file__).parents[1]
MANUAL = sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))
PAGES = ["README.md", "CHANGELOG.md", "datasets/README.md", *MANUAL]
# tests/skills/test_doc.py builds the site that the first describes. The second's examples run one by one, below.
RUN_ELSEWHERE = ("docs/skills.md", "docs/api.md")
CRITERION = "lies on a border"  # the walk-through that has it needs a model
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
    hosts, look_up = [], socket.getaddrinfo

    def no_network(host, *arguments, **options):
        if host == "127.0.0.1":  # the scripted model
            return look_up(host, *arguments, **options)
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


def read_sample_list(request):
    table = prompts.line(request, "2:Area")
    return {"rules": [{"source": table, "take": lakes.TAKE}], "complete": True} if table else {}


def read_sample_lakes(request):
    """A lake lies on a border if its page names several countries."""
    readings = prompts.by_labels({"Maximum depth (m)": "Max. depth"})(request)["rows"]
    for row, reading in zip(prompts.rows(request), readings, strict=True):
        if CRITERION in row.wanted:
            line = row.own_page.line("Countr")
            countries = re.split(r" \| |: ", row.own_page.lines[line])[-1]
            verdict = {"value": "yes" if "," in countries else "no", "why": f"It lies in {countries}."}
            reading["absent"].remove(row.wanted[CRITERION])
            reading["cells"].append({"column": row.wanted[CRITERION], "line": line, "words": countries, **verdict})
    return {"rows": readings}


@contextmanager
def a_model_set_up(monkeypatch):
    """As after `searchos setup`, with a scripted model that can read the sample pages."""
    draft = {"queries": ["list of lakes"], "conditions": [{"column": "Area (km²)", "op": ">", "value": "100"}]}
    model = lakes.steady_reader(Draft=draft, Listing=read_sample_list, Reading=read_sample_lakes)
    with model, monkeypatch.context() as patch:
        for name, value in model.options.items():
            patch.setenv(f"SEARCHOS_{name.upper()}", value)
        yield
    assert model.requests


def run_example(code, shell):
    shell.run_cell(code).raise_error()
    for expression, result in stated_results(code):
        assert shell.ev(expression) == result, expression


@pytest.mark.parametrize("page", [page for page in pages_with("python") if page not in RUN_ELSEWHERE])
def test_the_examples_run_in_order(page, shell, monkeypatch):
    for code in blocks(page, "python"):
        if any(mark in code for mark in NOT_RUN):
            check_calls(code)
            continue
        with a_model_set_up(monkeypatch) if CRITERION in code else nullcontext():
            run_example(code, shell)
        for session in sessions_in(shell):
            assert session.wait(60).evidence.chosen.any() and session.verify().empty


def test_the_example_of_a_file_format_reads_a_file():
    names = {}
    exec(next(code for code in blocks("docs/architecture.md", "python") if "read_ini" in code), names)
    document = compose(names["read_ini"]("[Lake Orta]\ndepth = 143 m\nisland = San Giulio"), "file:///lakes.ini")
    assert {field.label: field.value.text for field in document.fields} == {"depth": "143 m", "island": "San Giulio"}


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
            assert names <= Settings.preview().model_fields_set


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
            cli.parse_arguments(words[1:])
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


@pytest.mark.parametrize("index", ["README.md", "docs/README.md"])
def test_the_readme_and_the_index_lead_to_every_page(index):
    assert {(ROOT / page).resolve() for page in MANUAL if page != index} <= {target for target, _ in links(index)}


def test_the_pages_that_the_code_names_exist():
    assert [page for page in re.findall(r"\bdocs/\w+\.md", source()) if page not in MANUAL] == []


# What the manual says of the code


@cache
def source():
    """All the product's code, with each string that is split over lines joined."""
    code = "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("searchos_nb/**/*.py"))
    return re.sub(r'"\n\s*f?"', "", code)


@pytest.mark.parametrize("page", PAGES)
def test_the_source_paths_exist(page):
    is_path = re.compile(
        r"searchos\.py|(searchos_nb|tests|widgets|skills|scripts|eval|datasets|\.ci)/[\w./-]+"
    ).fullmatch
    assert [span for span in spans(page) if is_path(span) and not (ROOT / span).exists()] == []


def test_the_architecture_has_every_package_and_only_names_from_the_code():
    packages = {path.parent.name for path in ROOT.glob("searchos_nb/*/__init__.py")}
    names = {span for span in spans("docs/architecture.md") if re.fullmatch(r"[A-Za-z_][\w.]*", span)}
    words = {word for name in names for word in name.removesuffix(".py").split(".")}
    assert packages <= names
    helpers = [*ROOT.glob("tests/*/conftest.py"), *ROOT.glob("tests/support/*.py")]
    helper_code = "\n".join(path.read_text(encoding="utf-8") for path in helpers)
    helper_names = set(re.findall(r"^(?:async )?def (\w+)", helper_code, re.MULTILINE))
    assert words - set(re.findall(r"\w+", source())) - helper_names == set()


def test_the_files_that_the_architecture_names_exist():
    paths = [span for span in spans("docs/architecture.md") if re.fullmatch(r"(\w+/)+\w+\.py", span)]
    missing = [path for path in paths if not ((ROOT / path).exists() or (ROOT / "searchos_nb" / path).exists())]
    assert paths and missing == []


def test_the_messages_under_troubleshooting_are_the_products():
    first_cells = "".join(re.findall(r"^\| (.+?) \|", text_of("docs/troubleshooting.md"), re.MULTILINE))
    messages = re.findall(r'"(.+?)"', first_cells)
    patterns = {message: ".*".join(map(re.escape, message.split("…"))) for message in messages}
    assert messages and [message for message, pattern in patterns.items() if not re.search(pattern, source())] == []


def names_in(page):
    return {re.split(r"[(:]", span)[0] for span in spans(page)}


def test_every_status_and_column_of_the_evidence_is_described():
    table = pd.DataFrame({"Lake": ["Lake Thun"]})
    session = searchos.enrich(table, ["Outflow"], sources=[searchos.sample()]).wait(60)
    assert {*get_args(Status), *session.evidence.columns} <= names_in("docs/research.md")


# The API page, and the docstrings that it is written from

EXPORTED = [getattr(searchos, name) for name in searchos.__all__]
CLASSES = [thing for thing in EXPORTED if inspect.isclass(thing)]
MEMBERS = [member for kind in CLASSES for member in api_reference.members_of(kind).values()]
FUNCTIONS = [thing for thing in (*EXPORTED, *MEMBERS) if inspect.isfunction(thing)]
BUILT_BY_USERS = [searchos.Column, searchos.Budget]


def test_the_api_page_is_current():
    assert text_of("docs/api.md") == api_reference.page(), "Run `make docs`."


def test_the_api_page_has_every_public_name():
    named = names_in("docs/api.md") | set(re.findall(r"^#+ (?:\w+\.)?(\w+)$", text_of("docs/api.md"), re.MULTILINE))
    members = {name for kind in (searchos.Session, searchos.Brief) for name in dir(kind) if not name.startswith("_")}
    assert {*searchos.__all__, *members} <= named


def test_every_class_and_property_has_help():
    properties = [member.fget for member in MEMBERS if isinstance(member, property)]
    assert [thing.__qualname__ for thing in (*CLASSES, *properties) if not thing.__doc__] == []


@pytest.mark.parametrize("thing", [*FUNCTIONS, *BUILT_BY_USERS], ids=lambda thing: thing.__qualname__)
def test_the_help_has_each_argument_and_an_example(thing):
    prose, described, example = api_reference.docstring_of(thing)
    arguments = [parameter.name for parameter in api_reference.parameters_of(thing)]
    assert prose and example
    if described:
        assert [name.lstrip("*") for name in described] == arguments
    else:
        assert all(f"`{name}`" in prose for name in arguments)


def test_the_examples_in_the_help_run(shell):
    """Each on a copy of the session that the example of `research` makes."""
    examples = {thing: api_reference.docstring_of(thing).example for thing in (*FUNCTIONS, *CLASSES)}
    check_calls("import searchos\n" + examples.pop(searchos.allow_nested_asyncio))  # it would patch the whole process
    shell.push({"searchos": searchos, "pd": pd})
    run_example(examples.pop(searchos.research), shell)
    run_example(examples.pop(searchos.brief), shell)
    original = shell.user_ns["s"]
    for code in filter(None, examples.values()):
        shell.push({"s": original.branch()})
        run_example(code, shell)
        for session in sessions_in(shell):
            session.close()
    original.close()
