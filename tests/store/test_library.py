"""Machines on which Ladybug cannot find OpenSSL 3, played by stand-ins."""

import os
from pathlib import Path
from types import SimpleNamespace

import ladybug
import pytest
from click.testing import CliRunner

import redstring as rs
from redstring.cli import main
from redstring.store import library


@pytest.fixture
def windows(tmp_path, monkeypatch):
    """A Windows whose Ladybug loads once both libraries are in added folders. Gives those folders."""
    added = []

    def import_module(name):
        if not all(any(Path(folder, dll).exists() for folder in added) for dll in library.DLLS):
            raise ImportError("DLL load failed while importing _lbug")
        return ladybug

    monkeypatch.setattr(library, "sys", SimpleNamespace(platform="win32", base_prefix=tmp_path / "python"))
    monkeypatch.setattr(library, "import_module", import_module)
    monkeypatch.setattr(library, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(os, "add_dll_directory", added.append, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "openssl"))
    return added


@pytest.mark.parametrize("folder", ["python/DLLs", "python/Library/bin", "openssl"])
def test_windows_is_shown_the_libraries_that_it_has(windows, tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    for wanted, pythons in library.DLLS.items():
        (tmp_path / folder / (pythons if folder == "python/DLLs" else wanted)).write_text(wanted)
    library.load_ladybug()
    assert [Path(windows[0], dll).read_text() for dll in library.DLLS] == list(library.DLLS)


def test_windows_without_them_is_told_what_to_install(windows):
    with pytest.raises(rs.StoreError, match=r"^[^\n]*OpenSSL 3: install Python from[^\n]*$"):
        rs.open_store("graph.db")


def test_the_demo_finishes_on_a_mac_without_openssl(tmp_path, monkeypatch):
    def missing():
        raise RuntimeError("Could not find lbug C API shared library.")

    monkeypatch.setattr(ladybug.Database, "get_version", missing)
    monkeypatch.setattr(library, "sys", SimpleNamespace(platform="darwin"))
    result = CliRunner().invoke(main, ["demo", "--model", "rules", "--out", str(tmp_path)])
    assert result.exit_code == 0 and result.stderr.count("brew install openssl@3") == 1
    assert (tmp_path / "graph.png").exists() and not (tmp_path / "graph.db").exists()
