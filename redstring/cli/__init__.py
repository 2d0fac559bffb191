"""The `redstring` command."""

from .commands import main

__all__ = ["main"]
