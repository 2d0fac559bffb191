"""Loading Ladybug, whose wheels need OpenSSL 3 and do not hold it."""

import os
import shutil
import ssl
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from platformdirs import user_cache_path

from ..errors import StoreError

# The names that Ladybug asks Windows for, and Python's names for the same libraries.
DLLS = {"libcrypto-3-x64.dll": "libcrypto-3.dll", "libssl-3-x64.dll": "libssl-3.dll"}
ADVICE = {
    "win32": "install Python from python.org, or `choco install openssl.light`",
    "darwin": "run `brew install openssl@3`, on macOS 15 or later",
}


def load_ladybug() -> None:
    if sys.platform == "win32":
        try:
            import_module("ladybug._lbug")  # Ladybug would remember a failure, so try before it does
        except ImportError:
            with suppress(OSError):
                for folder in _openssl_folders():
                    os.add_dll_directory(str(folder))
    try:
        import_module("ladybug").Database.get_version()
    except (ImportError, OSError, RuntimeError) as error:
        advice = ADVICE.get(sys.platform, "install your system's package of it, such as libssl3")
        raise StoreError(
            f"the embedded store cannot load; it needs Ladybug and OpenSSL 3: {advice}; or store in Neo4j"
        ) from error


def _openssl_folders() -> list[Path]:
    """Where Windows can find OpenSSL 3: copies of Python's own under Ladybug's names, or an installed one."""
    pythons = Path(sys.base_prefix, "DLLs")
    if all((pythons / name).exists() for name in DLLS.values()):
        copies = user_cache_path("redstring") / f"openssl-{ssl.OPENSSL_VERSION_NUMBER:x}"
        copies.mkdir(parents=True, exist_ok=True)
        for wanted, name in DLLS.items():
            if not (copies / wanted).exists():
                draft = copies / f"{wanted}.{os.getpid()}"
                shutil.copyfile(pythons / name, draft)
                draft.replace(copies / wanted)
        return [copies, pythons]  # the copy of libssl still asks for Python's libcrypto
    condas = Path(sys.base_prefix, "Library", "bin")
    for folder in (condas, *map(Path, os.get_exec_path())):
        if folder.is_absolute() and all((folder / name).exists() for name in DLLS):
            return [folder]
    return []
