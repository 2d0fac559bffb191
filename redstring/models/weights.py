"""Finding a local model's weights: on disk, or on the Hugging Face hub."""

import os
import re
import sys
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import InputError, ModelError

CONVERTIBLE = re.compile(r"HuggingFaceTB/SmolLM2-[\w.]+-Instruct")
HUB_FILE = re.compile(r"([\w-][\w.-]*/[\w.-]+)/(.+\.gguf)")
FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def check_name(name: str) -> None:
    if os.path.isfile(name):
        with open(name, "rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{name} is not a GGUF file")
    elif not (CONVERTIBLE.fullmatch(name) or HUB_FILE.fullmatch(name)):
        raise InputError(
            f"{name!r} is not a GGUF file, a hub file (owner/repository/file.gguf) "
            "or a model like HuggingFaceTB/SmolLM2-360M-Instruct"
        )


def hub_file(repository: str, file: str) -> Path:
    """A file from the hub, which is not contacted if the file is already here."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        return Path(str(hf_hub_download(repository, file)))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the OS's
        cause = next(iter(str(error).splitlines()), type(error).__name__)
        raise ModelError(f"cannot download {repository} ({cause}); check its name and the network") from error


def gguf_path(name: str) -> Path:
    """The GGUF file for a name that `check_name` accepts, downloaded and converted on first use."""
    if os.path.isfile(name):
        return Path(name).resolve()
    if found := HUB_FILE.fullmatch(name):
        return hub_file(found[1], found[2])
    target = user_cache_path("redstring") / "models" / f"{name.replace('/', '--')}.q4_0.gguf"
    if not target.exists():
        _fetch_and_convert(name, target)
    return target


def _fetch_and_convert(name: str, target: Path) -> None:
    from filelock import FileLock

    from .convert import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            print(f"Fetching {name}. This happens once.", file=sys.stderr)
            config, *_ = [hub_file(name, file) for file in FILES]
            convert(config.parent, unfinished := target.with_suffix(".part"))
            unfinished.replace(target)
