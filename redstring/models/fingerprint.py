"""An id for a function that is the same in every process, and changes when the function is edited."""

from __future__ import annotations

import dis
import re
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from ..records import make_id

SIMPLE = (str, bytes, Number, PurePath, Enum, range, type(None))
LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), "<frozen")


def fingerprint(function: Callable[..., Any]) -> str:
    """An id for a callable's code, its defaults, and the values and functions of the user's that it reads.

    Of a library's object, such as a client, only the class and the simple public attributes count.
    What the function assigns or appends to, such as a counter or a log, is left out.
    """
    return _Walk().id(function)


class _Walk:
    """One pass over all that a function reaches."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}  # holds each value, so that its address is not reused
        self._written: set[str] = set()

    def id(self, value: Any) -> str:
        if isinstance(value, SIMPLE):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, make_id(type(value).__name__, *map(self.id, self._parts(value)))
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        match value:
            case list() | tuple():
                return [*value]
            case set() | frozenset():
                return sorted(map(self.id, value))
            case dict():
                return [*value.items()]
            case re.Pattern():
                return [value.pattern, value.flags]
            case partial():
                return [value.func, value.args, value.keywords]
            case MethodType():
                return [value.__func__, value.__self__]
            case BuiltinMethodType():
                return [value.__name__, value.__self__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
            case CodeType():
                return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
            case FunctionType():
                return self._function(value)
            case ModuleType():
                return [value.__name__]
            case type():
                return self._class(value)
        return self._instance(value)

    def _function(self, function: FunctionType) -> list[Any]:
        code = function.__code__
        if code.co_filename.startswith(LIBRARIES) and hasattr(function, "__wrapped__"):
            return [function.__wrapped__]
        steps = list(_instructions(code))
        self._written.update(_written(steps, code))
        read = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                read[name] = cell.cell_contents
        if not code.co_filename.startswith(LIBRARIES):
            names = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
            read |= {name: function.__globals__[name] for name in names if name in function.__globals__}
            attributes = [step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")]
            for owner, module in list(read.items()):
                if isinstance(module, ModuleType) and _is_the_users(module):
                    read |= {f"{owner}.{name}": vars(module).get(name) for name in attributes}
        return [code, function.__defaults__, function.__kwdefaults__, self._unwritten(read)]

    def _class(self, kind: type) -> list[Any]:
        if not _is_the_users(sys.modules.get(kind.__module__)):
            return [kind.__module__, kind.__qualname__]
        members = {
            name: member for name, member in vars(kind).items() if name == "__call__" or name[:2] != "__"
        }
        return [kind.__name__, kind.__bases__, members]

    def _instance(self, value: Any) -> list[Any]:
        kind = self.id(type(value))  # first, to learn which attributes its methods write
        attributes = dict(getattr(value, "__dict__", {}))
        if _is_the_users(sys.modules.get(type(value).__module__)):
            slots = [slot for base in type(value).__mro__ for slot in getattr(base, "__slots__", ())]
            attributes |= {slot: getattr(value, slot, None) for slot in slots if slot[:2] != "__"}
            return [kind, self._unwritten(attributes)]
        public = {
            name: held for name, held in attributes.items() if name[:1] != "_" and isinstance(held, SIMPLE)
        }
        return [kind, self._unwritten(public), attributes.get("__wrapped__")]

    def _unwritten(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in self._written}


def _is_the_users(module: ModuleType | None) -> bool:
    """Whether this is a script, a notebook or a project's module, and not an installed one."""
    if module is None or module.__name__ == "__main__":
        return True
    file = getattr(module, "__file__", None)
    return bool(file) and not str(file).startswith(LIBRARIES)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _written(steps: list[dis.Instruction], code: CodeType) -> Iterator[str]:
    """The outer variables and attributes that these steps count in or append to."""
    for step, following, third in zip(steps, steps[1:], steps[2:], strict=False):
        rebinds_outer = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
        loads_outer = step.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR")
        appends = following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval == "append"
        if step.opname == "STORE_GLOBAL" or rebinds_outer or (loads_outer and appends):
            yield step.argval
        elif step.argrepr in ("+=", "-=") and third.opname == "STORE_ATTR":
            yield third.argval
