"""Finding a local model's weights: on disk, or on the Hugging Face hub."""

import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from ..errors import InputError, ModelError

CONVERTIBLE = re.compile(r"HuggingFaceTB/(?:SmolLM3-3B|SmolLM2-[\w.]+-Instruct)")
HUB_FILE = re.compile(r"([\w-][\w.-]*/[\w.-]+)/(.+\.gguf)")
FILES = ["config.json", "tokenizer*.json", "chat_template.jinja", "model*.safetensors"]


def check_name(name: str) -> None:
    if os.path.isfile(name):
        with open(name, "rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{name} is not a GGUF file")
    elif not (CONVERTIBLE.fullmatch(name) or HUB_FILE.fullmatch(name)):
        raise InputError(
            f"{name!r} is not a GGUF file, a hub file (owner/repository/file.gguf) "
            "or a model like HuggingFaceTB/SmolLM3-3B"
        )


def hub_file(repository: str, file: str) -> str:
    """The path of a file from the hub, which is not contacted if the file is already here."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file)
    return cached if isinstance(cached, str) else _download(hf_hub_download, repository, filename=file)


def _download(fetch: Callable[..., Any], repository: str, **options: object) -> str:
    from huggingface_hub import constants

    # Users set this very high to mean "never", and its HTTP library overflows above 24 days.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86400)
    try:
        return fetch(repository, **options)
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the OS's
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ModelError(f"cannot download {repository} ({cause}); check its name and the network") from error


def gguf_path(name: str) -> Path:
    """The GGUF file for a name that `check_name` accepts, downloaded and converted on first use."""
    if os.path.isfile(name):
        return Path(name).resolve()
    if found := HUB_FILE.fullmatch(name):
        return Path(hub_file(*found.groups()))
    target = user_cache_path("redstring") / "models" / f"{name.replace('/', '--')}.q4_0.gguf"
    if not target.exists():
        _fetch_and_convert(name, target)
    return target


def _fetch_and_convert(name: str, target: Path) -> None:
    """Only the converted file is kept. An interrupted download stays beside it, and goes on next time."""
    from filelock import FileLock
    from huggingface_hub import snapshot_download

    from .convert import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if target.exists():
            return
        print(f"Fetching {name}. This happens once.", file=sys.stderr)
        download = target.with_suffix(".download")
        _download(snapshot_download, name, allow_patterns=FILES, local_dir=download)
        unfinished = download / target.name
        convert(download, unfinished)
        unfinished.replace(target)
        shutil.rmtree(download)
