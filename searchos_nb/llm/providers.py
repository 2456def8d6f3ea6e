"""Presets for the common providers, and how a role resolves to a model, an address, a key and a thinking level.

The presets' hosted models are all in litellm's price map.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from searchos_nb.errors import ModelError
from searchos_nb.llm._litellm import litellm
from searchos_nb.settings import LOCAL, Profile, Region, Role, Settings

FAST_ROLES: frozenset[Role] = frozenset({"extract", "router", "post_mortem"})

# Given no key, litellm would send the provider's own from the environment, whatever the address.
NO_KEY = "none"
CLOUD_PROVIDERS = ("azure", "bedrock", "vertex_ai")  # these can use a cloud account in place of a key

# They copy from pages and choose from lists, in most of a run's calls.
LOW_THINKING_ROLES: frozenset[Role] = FAST_ROLES | {"explore"}


@dataclass(frozen=True)
class ProviderPreset:
    """A provider's usual models, key and addresses."""

    label: str
    key_variable: str | None  # None for a server that needs no key
    main: str
    fast: str
    api_base: str | None = None  # of a server that its user runs
    host: str = ""  # where litellm calls a hosted provider unless it is given an address
    regions: Mapping[Region, str] = field(default_factory=dict)  # addresses, where a key works at only one of them
    ignores_schemas: bool = False  # it takes `response_format`, and does not show it to the model


PRESETS = {
    "openai": ProviderPreset(
        "OpenAI", "OPENAI_API_KEY", "openai/gpt-6.2-sol", "openai/gpt-6-luna", host="api.openai.com"
    ),
    "anthropic": ProviderPreset(
        "Anthropic",
        "ANTHROPIC_API_KEY",
        "anthropic/claude-sonnet-5-5",
        "anthropic/claude-haiku-5-5",
        host="api.anthropic.com",
    ),
    "gemini": ProviderPreset(
        "Google Gemini",
        "GEMINI_API_KEY",
        "gemini/gemini-3.8-flash",
        "gemini/gemini-3.5-flash-lite",
        host="generativelanguage.googleapis.com",
    ),
    "deepseek": ProviderPreset(
        "DeepSeek", "DEEPSEEK_API_KEY", "deepseek/deepseek-v4-pro", "deepseek/deepseek-flash", host="api.deepseek.com"
    ),
    "mistral": ProviderPreset(
        "Mistral",
        "MISTRAL_API_KEY",
        "mistral/mistral-large-latest",
        "mistral/mistral-small-latest",
        host="api.mistral.ai",
    ),
    "groq": ProviderPreset(
        "Groq", "GROQ_API_KEY", "groq/openai/gpt-oss-120b", "groq/openai/gpt-oss-20b", host="api.groq.com"
    ),
    "xai": ProviderPreset("xAI", "XAI_API_KEY", "xai/grok-4.7", "xai/grok-4.3", host="api.x.ai"),
    "dashscope": ProviderPreset(
        "Alibaba Qwen",
        "DASHSCOPE_API_KEY",
        "dashscope/qwen3.8-max",
        "dashscope/qwen3.8-flash",
        host="dashscope.aliyuncs.com",
        regions={
            "china": "https://dashscope.aliyuncs.com/compatible-mode/v1",
            "international": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
            "us": "https://dashscope-us.aliyuncs.com/compatible-mode/v1",
        },
    ),
    "moonshot": ProviderPreset(
        "Moonshot Kimi",
        "MOONSHOT_API_KEY",
        "moonshot/kimi-k3",
        "moonshot/kimi-k2.6",
        host="api.moonshot.ai",
        regions={"international": "https://api.moonshot.ai/v1", "china": "https://api.moonshot.cn/v1"},
    ),
    "zai": ProviderPreset(
        "Z.ai GLM",
        "ZAI_API_KEY",
        "zai/glm-5.3",
        "zai/glm-5.3-flash",
        host="api.z.ai",
        regions={"international": "https://api.z.ai/api/paas/v4", "china": "https://open.bigmodel.cn/api/paas/v4"},
        ignores_schemas=True,
    ),
    "minimax": ProviderPreset(
        "MiniMax",
        "MINIMAX_API_KEY",
        "minimax/MiniMax-M3",
        "minimax/MiniMax-M3.1-Flash",
        host="api.minimax.io",
        regions={"international": "https://api.minimax.io/v1", "china": "https://api.minimaxi.com/v1"},
        ignores_schemas=True,
    ),
    "openrouter": ProviderPreset(
        "OpenRouter",
        "OPENROUTER_API_KEY",
        "openrouter/openai/gpt-6.2-sol",
        "openrouter/deepseek/deepseek-v4-flash",
        host="openrouter.ai",
    ),
    # These two serve whatever their user has loaded, so the names are only examples.
    "ollama": ProviderPreset("Ollama", None, "ollama_chat/qwen3:8b", "ollama_chat/qwen3:8b", "http://localhost:11434"),
    "vllm": ProviderPreset(
        "vLLM", None, "hosted_vllm/Qwen/Qwen3-8B", "hosted_vllm/Qwen/Qwen3-8B", "http://localhost:8000/v1"
    ),
}


@dataclass(frozen=True)
class ModelRoute:
    """A model with the address and key to call it by."""

    model: str  # provider/name
    profile: Profile
    api_base: str | None
    api_key: str | None = field(repr=False)
    key_variable: str  # where the key came from, or should

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def name(self) -> str:
        """The model without its provider."""
        return self.model.partition("/")[2]

    @property
    def is_ollama(self) -> bool:
        return self.provider == "ollama_chat"

    @property
    def preset(self) -> ProviderPreset | None:
        return PRESETS.get(self.provider)

    @property
    def host(self) -> str:
        """Where calls go, with any port and no login. Empty where only litellm knows."""
        if self.api_base:
            return urlsplit(self.api_base).netloc.rpartition("@")[2]
        return self.preset.host if self.preset else ""


def profile_for(role: Role, settings: Settings) -> Profile:
    """The role's profile, with its model named. `settings.roles` may name a profile or a model."""
    name = settings.roles.get(role, "fast" if role in FAST_ROLES else "main")
    main = _with_model(settings.profiles.get("main"), None if settings.model == LOCAL else settings.model)
    if name == "main":
        return main
    named_model = None if name in settings.profiles else name
    profile = _with_model(settings.profiles.get(name), settings.fast_model if name == "fast" else named_model)
    return profile if profile.model else main.model_copy(update=profile.model_dump(exclude_none=True))


def _with_model(profile: Profile | None, model: str | None) -> Profile:
    if profile is None or (model and profile.model not in (None, model)):
        return Profile(model=model)  # another model's address, key and prices do not carry over
    return profile.model_copy(update={"model": model or profile.model})


def route_for(role: Role, settings: Settings) -> ModelRoute:
    """Resolve a role to its model, address and key. Raises ModelError if one of them is missing."""
    profile = profile_for(role, settings)
    if not profile.model:
        raise ModelError(f"The {role} role needs a language model. Set SEARCHOS_MODEL.", "missing")
    model = _with_provider(profile.model, profile.api_base or settings.api_base)
    provider = model.partition("/")[0]

    inherits = _inherits_address_and_key(profile, provider, settings)
    named_base = profile.api_base or (settings.api_base if inherits else None)
    prefix = provider.removesuffix("_chat").upper()
    base = named_base or settings.variable(f"{prefix}_API_BASE")
    if base and not base.startswith(("http://", "https://")):
        raise ModelError(f"The address of {model} must begin with http:// or https://.", "bad_request")

    if profile.api_key_variable:
        variable = profile.api_key_variable
        key = settings.variable(profile.api_key_variable)
    elif inherits and settings.api_key:
        variable = "SEARCHOS_API_KEY"
        key = settings.api_key.get_secret_value()
    elif named_base and provider == "openai":  # the prefix of any compatible server, which must not see OpenAI's key
        variable = "SEARCHOS_API_KEY" if inherits else "the profile's api_key_variable"
        key = None
    else:
        variable = f"{prefix}_API_KEY"
        key = settings.variable(variable)

    needs_key = profile.api_key_variable or (not base and provider in PRESETS and PRESETS[provider].key_variable)
    if needs_key and not key:
        raise ModelError(f"{model} needs a key. Set {variable}, or run `searchos setup`.", "bad_key")
    if not key and base and provider not in CLOUD_PROVIDERS:
        key = NO_KEY
    base = base or _regional_address(profile.region or settings.region, provider)
    return ModelRoute(model, profile, base, key and key.strip(), variable)


def _inherits_address_and_key(profile: Profile, provider: str, settings: Settings) -> bool:
    """Whether the top-level `api_base` and `api_key` hold for a profile. They are for the main model's provider."""
    main = settings.model if settings.has_model else settings.profiles.get("main", Profile()).model
    if main is None or profile.api_base not in (None, settings.api_base):
        return False
    return _with_provider(main, settings.api_base).startswith(f"{provider}/")


def _regional_address(region: Region | None, provider: str) -> str | None:
    """A provider's address in a region. None if it has no regions, so that one setting can serve a mix of them."""
    regions = PRESETS[provider].regions if provider in PRESETS else {}
    if not (region and regions):
        return None
    if region not in regions:
        raise ModelError(f"{provider} has no region {region!r}. Choose from {', '.join(regions)}.", "missing")
    return regions[region]


def _with_provider(model: str, api_base: str | None) -> str:
    """The name with its provider in front."""
    if model.startswith("ollama/"):  # litellm's other route to Ollama flattens the messages into one prompt
        return model.replace("ollama/", "ollama_chat/", 1)
    if "/" in model and model.partition("/")[0] in litellm().provider_list:
        return model
    try:
        name, provider, *_ = litellm().get_llm_provider(model)
    except litellm().BadRequestError:
        if api_base:
            return f"openai/{model}"
        raise ModelError(
            f"{model!r} is no profile, and no model that litellm knows. Write provider/model, as in "
            f"{PRESETS['anthropic'].main}, or set SEARCHOS_API_BASE.",
            "missing",
        ) from None
    return f"{provider}/{name}"


def reasoning_effort(role: Role, route: ModelRoute, settings: Settings) -> str | None:
    """litellm's `reasoning_effort` for a call. None leaves it to the provider."""
    listed = litellm().model_cost.get(route.model) or litellm().model_cost.get(route.name) or {}
    level = route.profile.thinking or settings.thinking
    if level is None and role in LOW_THINKING_ROLES and _thinks_unasked(route, listed):
        level = "low"
    if level == "off" or (level == "low" and _lacks_a_low_level(route, listed)):
        return "none"
    return None if level == "default" else level


def _thinks_unasked(route: ModelRoute, listed: dict[str, Any]) -> bool:
    """Whether the model thinks by default. If not, asking for a little would cost more than saying nothing."""
    if route.is_ollama:
        return True  # for any model that can, and the others accept being told not to
    if "claude" in route.model:
        return bool(listed.get("thinking_on_by_default") or listed.get("thinking_always_on"))
    return bool(listed.get("supports_reasoning")) and listed.get("default_reasoning_effort") not in ("none", "minimal")


def _lacks_a_low_level(route: ModelRoute, listed: dict[str, Any]) -> bool:
    """Whether the model's thinking is only on or off. litellm would round "low" up to full for it."""
    if route.is_ollama:
        return not route.name.startswith("gpt-oss")
    levels = listed.get("reasoning_effort_levels") or ()
    return "none" in levels and "low" not in levels
