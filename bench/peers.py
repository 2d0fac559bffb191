"""The tools that we measure ourselves against, each in a virtual environment of its own."""

import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

PYTHON = "3.14"  # as ours
# Each gets the Neo4j driver's Rust extension, as we do.
PEERS = {
    "redstring": ["redstring[llm,neo4j]==0.13.0", "neo4j-rust-ext"],
    "neo4j-graphrag": ["neo4j-graphrag[openai,fuzzy-matching]==1.22.0", "neo4j-rust-ext"],
    "lightrag": ["lightrag-hku==1.5.7", "openai", "neo4j-rust-ext"],
}


def peer_python(name: str) -> Path:
    """The Python that has this peer, installed on first use. Run it with `-I`, or ours shadows it."""
    home = user_cache_path("redstring", ensure_exists=True) / "peers" / name
    python = home / "bin" / "python"
    receipt = home / "installed.txt"
    wanted = "\n".join([PYTHON, *PEERS[name]])
    with FileLock(f"{home}.lock"):
        if not receipt.exists() or receipt.read_text() != wanted:
            print(f"Installing {name} in {home}", file=sys.stderr)
            _uv("venv", "--clear", "--no-project", "--python", PYTHON, home)
            _uv("pip", "install", "--compile-bytecode", "--python", python, *PEERS[name])
            receipt.write_text(wanted)
    return python


def _uv(*arguments: str | Path) -> None:
    # uv downloads a Python unless it finds one, and pyenv hides those that are not selected.
    pyenv = [str(path) for path in Path.home().glob(f".pyenv/versions/{PYTHON}*/bin")]
    environment = os.environ | {"PATH": os.pathsep.join([*pyenv, os.environ["PATH"]])}
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, env=environment)
