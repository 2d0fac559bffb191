"""Handing the lessons to a user."""

import shutil
from pathlib import Path

from redstring import InputError


def lessons_folder() -> Path:
    packaged = Path(__file__).with_name("notebooks")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "notebooks"  # in a checkout


def copy_lessons(folder: Path) -> Path:
    """Copy the lessons and their saved runs, keeping every file that is there already. Gives the first."""
    source = lessons_folder()
    try:
        for file in source.rglob("*"):
            relative = file.relative_to(source)
            hidden = any(part.startswith(".") for part in relative.parts)
            if file.is_file() and not hidden and not (folder / relative).exists():
                (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / relative)
    except OSError as error:
        raise InputError(f"cannot copy the lessons to {folder}: {error.strerror}") from error
    return folder / min(source.glob("*.ipynb")).name
