"""Starting points for the common providers. The hosted models are all in litellm's price map."""

from typing import NamedTuple


class Preset(NamedTuple):
    label: str
    key_variable: str | None  # None for a server that needs no key
    main: str
    fast: str
    api_base: str | None = None


PRESETS = {
    "openai": Preset("OpenAI", "OPENAI_API_KEY", "openai/gpt-6.2-sol", "openai/gpt-6-luna"),
    "anthropic": Preset("Anthropic", "ANTHROPIC_API_KEY", "anthropic/claude-sonnet-5-5", "anthropic/claude-haiku-5-5"),
    "gemini": Preset("Google Gemini", "GEMINI_API_KEY", "gemini/gemini-3.8-flash", "gemini/gemini-3.5-flash-lite"),
    "deepseek": Preset("DeepSeek", "DEEPSEEK_API_KEY", "deepseek/deepseek-v4-pro", "deepseek/deepseek-flash"),
    "mistral": Preset("Mistral", "MISTRAL_API_KEY", "mistral/mistral-large-latest", "mistral/mistral-small-latest"),
    "groq": Preset("Groq", "GROQ_API_KEY", "groq/openai/gpt-oss-120b", "groq/openai/gpt-oss-20b"),
    "xai": Preset("xAI", "XAI_API_KEY", "xai/grok-4.7", "xai/grok-4.3"),
    "dashscope": Preset("Alibaba Qwen", "DASHSCOPE_API_KEY", "dashscope/qwen3.8-max", "dashscope/qwen3.8-flash"),
    "moonshot": Preset("Moonshot Kimi", "MOONSHOT_API_KEY", "moonshot/kimi-k3", "moonshot/kimi-k2.6"),
    "zai": Preset("Z.ai GLM", "ZAI_API_KEY", "zai/glm-5.4", "zai/glm-5.3-flash"),
    "minimax": Preset("MiniMax", "MINIMAX_API_KEY", "minimax/MiniMax-M3", "minimax/MiniMax-M3.1-Flash"),
    "openrouter": Preset(
        "OpenRouter", "OPENROUTER_API_KEY", "openrouter/openai/gpt-6.2-sol", "openrouter/deepseek/deepseek-v4-flash"
    ),
    # These two serve whatever their user has loaded, so the names are only examples.
    "ollama": Preset("Ollama", None, "ollama_chat/qwen3:8b", "ollama_chat/qwen3:8b", "http://localhost:11434"),
    "vllm": Preset("vLLM", None, "hosted_vllm/Qwen/Qwen3-8B", "hosted_vllm/Qwen/Qwen3-8B", "http://localhost:8000/v1"),
}
