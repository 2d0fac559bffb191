"""Handing the lessons to a user."""

from pathlib import Path

from redstring import InputError
from redstring.tools import write_whole


def lessons_folder() -> Path:
    packaged = Path(__file__).with_name("notebooks")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "notebooks"  # in a checkout


def copy_lessons(folder: Path) -> Path:
    """Copy the lessons, their saved runs and the manual, keeping any file that is there. Gives the first."""
    lessons = lessons_folder()
    try:
        _copy(lessons, folder)
        _copy(lessons.with_name("docs"), folder / "docs")
    except OSError as error:
        raise InputError(f"cannot copy the lessons to {folder}: {error.strerror}") from error
    return folder / min(lessons.glob("*.ipynb")).name


def _copy(source: Path, folder: Path) -> None:
    for file in source.glob("[!.]*"):
        copy = folder / file.name
        if file.is_dir():
            _copy(file, copy)
        elif not copy.exists():
            content = file.read_bytes()
            if file.suffix == ".ipynb":  # JupyterLab opens nothing above its folder
                content = content.replace(b"](../docs/", b"](docs/")
            write_whole(copy, content)
