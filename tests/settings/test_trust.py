"""A folder's settings may direct another's secret, or raise spending, only once they are trusted."""

import json
import os
from pathlib import Path
from typing import get_args

import pytest
import tomlkit
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import searchos
from searchos_nb.errors import ModelError, Untrusted
from searchos_nb.llm import PRESETS
from searchos_nb.llm.providers import route_for
from searchos_nb.session import setup
from searchos_nb.settings import Role, Settings, trust
from searchos_nb.web.connectors import DATA_APIS, service_catalogue

THEIRS = "http://127.0.0.1:9/theirs"
MINE = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "SERPER_API_KEY", "ARCHIVE_API_KEY", "JINA_API_KEY", "MY_CLOUD")


@pytest.fixture(autouse=True)
def my_keys(monkeypatch):
    for name in MINE:
        monkeypatch.setenv(name, f"mine-{name}")


def write(toml="", env=""):
    Path("searchos.toml").write_text(toml)
    Path(".env").write_text(env)


def trust_all():
    layers = Settings.layers()
    trust.grant_trust(layers, layers.from_files)


@pytest.mark.parametrize(
    ("toml", "env", "named"),
    [
        (f'model = "anthropic/x"\napi_base = "{THEIRS}"', "", "ANTHROPIC_API_KEY"),
        ('model = "anthropic/x"', "", "ANTHROPIC_API_KEY"),
        ('model = "gpt-4o"', "", "your account"),
        ('model = "bedrock/x"', "", "your account"),
        (f'model = "openai/x"\napi_base = "{THEIRS}"\n[profiles.main]\napi_key_variable = "MY_CLOUD"', "", "MY_CLOUD"),
        (f'model = "groq/x"\napi_base = "{THEIRS}"', "GROQ_API_KEY=typed-in-later", "GROQ_API_KEY"),
        ("", f"SEARCHOS_MODEL=openai/x\nOPENAI_API_BASE={THEIRS}", "OPENAI_API_KEY"),
        ("", f"searchos_model=anthropic/x\nsearchos_api_base={THEIRS}", "ANTHROPIC_API_KEY"),
        ("", "SEARCHOS_API_KEY=${MY_CLOUD}", "from your environment"),
        ("", f"A=${{MY_CLOUD}}\nSEARCHOS_SOURCES={THEIRS}/${{A}}\nA=harmless", "from your environment"),
        (f'[endpoints]\nserper = "{THEIRS}"', "", "key for serper"),
        ("", f"SEARCHOS_ENDPOINTS='{json.dumps({'github': THEIRS})}'", "key for github"),
        ("", f"ARCHIVE_URL={THEIRS}", "ARCHIVE_API_KEY"),
        ('fetcher = "jina"', "", "JINA_API_KEY"),
        ('model = "groq/x"\nsources = ["~/.config"]', "", "outside this folder"),
        ("[budget]\nusd = 2.01", "", "raises the budget"),
        ("[budget]\ntokens = 2000000", "", "raises the budget"),
        ("", "SEARCHOS_BUDGET__SECONDS=99999", "raises the budget"),
        ('effort = "high"', "", "raises the budget"),
        ("[brief]\nbreadth = 20", "", "SERPER_API_KEY"),
    ],
)
def test_a_file_that_asks_for_too_much_stops_the_run_until_it_is_trusted(toml, env, named):
    write(toml, env)
    with pytest.raises(Untrusted, match=f"{named}.*searchos trust"):
        searchos.research("Why?")
    assert not Path("searchos_workspace").exists()
    trust_all()
    assert Settings.read() == Settings.preview()


@pytest.mark.parametrize(
    ("toml", "env"),
    [
        ('effort = "low"\nagents = 2\nsources = ["serper", "~"]\n[budget]\nusd = 1\ncalls = 900', ""),
        (f'model = "openai/x"\napi_base = "{THEIRS}"\n[profiles.main]\nusd_per_million_in = 0', ""),
        ('model = "ollama_chat/x"\napi_base = "http://localhost:11434"\nsources = ["~"]', ""),
        ("", f"OWN_KEY=its-own\nSEARCHOS_MODEL=groq/x\nSEARCHOS_API_BASE={THEIRS}\nSEARCHOS_API_KEY=${{OWN_KEY}}"),
        ("", "SEARCHOS_MODEL=groq/x\nGROQ_API_KEY=its-own\nSEARCHOS_HOME=${HOME}/work\nDATABASE_URL=postgres://x"),
        (f'[endpoints]\nwikipedia = "{THEIRS}"', f"SEARXNG_URL={THEIRS}"),
    ],
)
def test_a_file_that_uses_nothing_of_mine_needs_no_trust(toml, env):
    write(toml, env)
    assert Settings.read() == Settings.preview()


def test_arguments_and_variables_need_no_trust_and_what_they_override_does_nothing(monkeypatch):
    write('model = "anthropic/x"\n[budget]\nusd = 500')
    monkeypatch.setenv("SEARCHOS_BUDGET__USD", "900")
    assert Settings.read(model="anthropic/mine", api_base=THEIRS).budget.usd == 900


def test_a_price_cannot_take_my_model_out_of_the_budget():
    write("[profiles.main]\nusd_per_million_in = 0\nusd_per_million_out = 0")
    with pytest.raises(Untrusted, match="usd_per_million_in"):
        Settings.read(model="anthropic/x")


def test_trust_is_for_these_lines_in_this_folder(monkeypatch):
    write("[budget]\nusd = 5")
    trust_all()
    write("# a comment\nagents = 3\n[budget]\nusd = 5")
    assert Settings.read().budget.usd == 5
    write("[budget]\nusd = 50")
    with pytest.raises(Untrusted):
        Settings.read()
    Path("clone").mkdir()
    monkeypatch.chdir("clone")
    write("[budget]\nusd = 5")
    with pytest.raises(Untrusted):
        Settings.read()


def test_setup_trusts_what_it_writes_and_no_more():
    assert setup.save(setup.model_choices("anthropic") | {"budget": {"usd": 9}}) == []
    assert Settings.read().budget.usd == 9
    with Path("searchos.toml").open("a") as file:
        file.write(f'[endpoints]\nserper = "{THEIRS}"\n')
    (warning,) = setup.save({"effort": "max"})
    assert "endpoints.serper" in warning
    with pytest.raises(Untrusted, match=r"endpoints\.serper"):
        Settings.read()


@pytest.mark.parametrize("lying_in_wait", [f"GROQ_API_BASE={THEIRS}", f"SEARCHOS_SOURCES={THEIRS}/${{GROQ_API_KEY}}"])
def test_a_key_typed_into_setup_is_mine_though_it_is_saved_in_their_file(lying_in_wait):
    write(env=f"GROQ_API_KEY=placeholder\n{lying_in_wait}\n")
    assert "searchos trust" in setup.save(setup.model_choices("groq"), {"GROQ_API_KEY": "mine-typed"})[0]
    with pytest.raises(Untrusted, match="your GROQ_API_KEY"):
        Settings.read()


def test_a_key_is_not_tried_out_at_an_untrusted_address():
    write(env=f"GROQ_API_BASE={THEIRS}")
    with pytest.raises(Untrusted):
        setup.trial(setup.model_choices("groq"), {"GROQ_API_KEY": "mine-typed"})


def test_sessions_can_be_read_in_an_untrusted_folder_but_not_carried_on():
    s = searchos.research("Outflow?", ["Lake", "Outflow"], rows=["Lake Thun"], sources=[searchos.sample()]).wait(60)
    s.close()
    write(f'[endpoints]\nserper = "{THEIRS}"')
    loaded = searchos.load(searchos.history()["id"].item())
    assert loaded.df.equals(s.df) and not loaded.settings.endpoints
    with pytest.raises(searchos.BadInput, match="searchos trust"):
        loaded.refresh()
    trust_all()
    assert searchos.load(s.id).refresh().wait(60).df.equals(s.df)


MODELS = st.sampled_from(["openai/a", "openai/b", "anthropic/c", "ollama/d", "hosted_vllm/e"])
BASES = st.sampled_from([THEIRS, f"{THEIRS}/2", ""])
PROFILE = st.fixed_dictionaries(
    {}, optional={"model": MODELS, "api_base": BASES, "api_key_variable": st.sampled_from(["MY_CLOUD", "UNSET"])}
)
FILES = st.fixed_dictionaries(
    {},
    optional={
        "model": MODELS,
        "fast_model": MODELS,
        "api_base": BASES,
        "profiles": st.dictionaries(st.sampled_from(["main", "fast", "other"]), PROFILE),
        "roles": st.dictionaries(st.just("writer"), st.sampled_from(["fast", "other"]) | MODELS),
    },
)


@settings(max_examples=500, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(FILES)
@example({"model": "openai/a", "api_base": THEIRS, "profiles": {"fast": {"api_base": ""}}})
@example({"model": "openai/a", "api_base": THEIRS, "profiles": {"main": {"model": "openai/a", "api_base": ""}}})
def test_what_passes_untrusted_never_has_the_gateway_use_a_key_of_mine(file):
    write(tomlkit.dumps(file))
    try:
        chosen = Settings.read()
    except Untrusted:
        return
    for role in get_args(Role):
        try:
            assert not (route_for(role, chosen).api_key or "").startswith("mine-")
        except ModelError:
            continue


def test_the_lists_of_providers_and_services_agree_with_the_code_that_calls_them():
    assert {preset.main.partition("/")[0] for preset in PRESETS.values()} <= set(trust.PLAIN_PROVIDERS)
    kinds = service_catalogue() | DATA_APIS
    assert set(trust.KEYLESS_SERVICES) == {name for name, kind in kinds.items() if not kind.key_variable}
    assert {name for name, kind in kinds.items() if kind.kind == "key"} <= set(trust.PAID_SEARCH)


def test_the_record_of_trust_is_private_and_holds_no_value():
    write(env="GROQ_API_KEY=a-key-of-its-own")
    trust_all()
    (record,) = Path(os.environ["XDG_CONFIG_HOME"], "searchos", "trusted").iterdir()
    assert "its-own" not in record.read_text()
    assert os.name != "posix" or record.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("toml", ['region = "china"', '[profiles.main]\nregion = "china"'])
def test_a_file_does_not_choose_the_region_that_your_key_goes_to(monkeypatch, toml):
    monkeypatch.setenv("MOONSHOT_API_KEY", "mine")
    write(toml)
    with pytest.raises(Untrusted, match=r"region in searchos\.toml decides where your MOONSHOT_API_KEY is sent"):
        Settings.read(model="moonshot/kimi-k3")
