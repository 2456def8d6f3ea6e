"""Run a command while a small language model is served on loopback, at the address in TEST_LLM_URL.

    python -m scripts.with_llm COMMAND...

The first run downloads 3.4 GB and keeps llama.cpp and the converted model in ~/.cache/searchos.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
from huggingface_hub import snapshot_download

from scripts.gguf_export import export

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
WINDOW = 8192
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "searchos"
LOG = CACHE / "llama-server.log"
STARTUP_SECONDS = 300


def server_program() -> str:
    prefix = CACHE / "llama"
    if found := shutil.which("llama-server") or shutil.which("llama-server", path=prefix / "bin"):
        return found
    if not shutil.which("micromamba"):
        sys.exit("This needs llama.cpp's llama-server on the PATH, or micromamba to install it with.")
    subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "llama.cpp"], check=True)
    return str(prefix / "bin" / "llama-server")


def model_file() -> Path:
    target = CACHE / f"{MODEL.partition('/')[2]}.gguf"
    if not target.exists():
        print(f"Downloading and converting {MODEL}.", file=sys.stderr)
        files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        unfinished = target.with_suffix(".part")
        export(Path(snapshot_download(MODEL, allow_patterns=files)), unfinished)
        unfinished.replace(target)
    return target


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for(server: subprocess.Popen[bytes], url: str) -> None:
    deadline = time.monotonic() + STARTUP_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.5)
    sys.exit(f"llama-server did not start:\n{LOG.read_text(errors='replace')[-2000:]}")


def main(command: list[str]) -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    serve = [server_program(), "--model", str(model_file()), "--ctx-size", str(WINDOW), "--parallel", "1"]
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    serve += ["--host", "127.0.0.1", "--port", str(port), "--jinja", "--no-warmup"]
    # A build for any x86-64 processor has no instruction for 16-bit floats, the default here.
    serve += ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    # conda-forge's build would start a second pool of threads, in MKL, to compete with its own.
    environment = {**os.environ, "MKL_NUM_THREADS": "1"}
    with LOG.open("wb") as log, subprocess.Popen(serve, stdout=log, stderr=log, env=environment) as server:
        try:
            wait_for(server, url)
            return subprocess.run(command, env={**os.environ, "TEST_LLM_URL": f"{url}/v1"}, check=False).returncode
        finally:
            server.kill()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
