"""SmolLM2's published weights in llama.cpp's file format. Its own converter needs PyTorch."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

# llama.cpp's portable builds run this type about six times as fast as the four-bit ones.
QUANTISED = gguf.GGMLQuantizationType.Q8_0


def export(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    writer = gguf.GGUFWriter(target, "llama")
    _add_sizes(writer, config)
    _add_vocabulary(writer, folder)
    _add_tensors(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_sizes(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)  # the chat template opens the text itself
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    tensors = safetensors.deserialize((folder / "model.safetensors").read_bytes())  # type: ignore[no-untyped-call]
    for name, stored in tensors:
        tensor = _from_bfloat16(stored["data"]).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = _interleaved(tensor, head_size)
        known_as = f"{names[name.removesuffix('.weight')]}.weight"
        if tensor.ndim == 1:
            writer.add_tensor(known_as, tensor)
        else:
            writer.add_tensor(known_as, gguf.quantize(tensor, QUANTISED), raw_dtype=QUANTISED)


def _from_bfloat16(data: bytes) -> NDArray[np.float32]:
    """numpy lacks the type, which is the upper half of a float32."""
    return (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)


def _interleaved(weight: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Rotary positions turn a head's rows in pairs: i with i + half as published, but neighbours in llama.cpp."""
    order = np.arange(len(weight)).reshape(-1, 2, head_size // 2).swapaxes(1, 2).ravel()
    return weight[order]
