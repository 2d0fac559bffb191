"""An id for a function that is the same in every process, and changes when the function is edited.

A pickle would not do. It names a module's function without its code, and fails on a client or a lock.
"""

import dis
import hashlib
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from more_itertools import triplewise

from ..records import make_id

SIMPLE = str | bytes | Number | PurePath | Enum | range | slice | None
LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), "<frozen")
# The attributes that make up each of Python's own kinds of object.
ATTRIBUTES = {
    re.Pattern: ["pattern", "flags"],
    partial: ["func", "args", "keywords"],
    MethodType: ["__func__", "__self__"],
    BuiltinMethodType: ["__name__", "__self__"],
    staticmethod | classmethod: ["__func__"],
    property: ["fget"],
    CodeType: ["co_code", "co_consts", "co_names", "co_varnames"],
    ModuleType: ["__name__"],
}


def fingerprint(function: object) -> str:
    """An id for a callable's code, its defaults, and the values and functions of the user's that it reads.

    Of a library's object, such as a client, only the class and the simple public attributes count.
    What the function assigns or appends to, such as a counter or a log, is left out.
    """
    ids: dict[int, str] = {}
    kept = []  # so that no value's address is used again
    written: set[str] = set()

    def identify(value: Any) -> str:
        if isinstance(value, SIMPLE):
            return repr(value)
        if id(value) not in ids:
            kept.append(value)
            ids[id(value)] = "itself"
            ids[id(value)] = make_id(type(value).__name__, *map(identify, parts(value)))
        return ids[id(value)]

    def parts(value: Any) -> Any:
        for kind, names in ATTRIBUTES.items():
            if isinstance(value, kind):
                return [getattr(value, name) for name in names]
        match value:
            case list() | tuple():
                return value
            case set() | frozenset():
                return sorted(map(identify, value))
            case dict():
                return value.items()
            case type():
                return _class_parts(value)
            case _ if hasattr(type(value), "__array__"):  # an array or a table, such as a gazetteer
                return [hashlib.blake2b(pickle.dumps(value)).hexdigest()]
            case FunctionType():
                if value.__code__.co_filename.startswith(LIBRARIES) and "__wrapped__" in vars(value):
                    return [vars(value)["__wrapped__"]]
                written.update(_written(value.__code__))
                fixed: list[Any] = [value.__code__, value.__defaults__, value.__kwdefaults__]
                state = _variables(value)
            case _:
                fixed = [identify(type(value))]  # first, to learn which attributes its methods write
                state = _attributes(value)
        return fixed + [item for item in state.items() if item[0] not in written]

    return identify(function)


def _is_the_users(module: ModuleType | None) -> bool:
    """Whether this is a script, a notebook or a project's module, and not an installed one."""
    if module is None or module.__name__ == "__main__":
        return True
    file = vars(module).get("__file__")
    return file is not None and not file.startswith(LIBRARIES)


def _class_parts(kind: type) -> list[Any]:
    if not _is_the_users(sys.modules.get(kind.__module__)):
        return [kind.__module__, kind.__qualname__]
    members = [(name, held) for name, held in vars(kind).items() if name == "__call__" or name[:2] != "__"]
    return [kind.__name__, kind.__bases__, members]


def _attributes(value: object) -> dict[str, Any]:
    attributes = getattr(value, "__dict__", {})
    if _is_the_users(sys.modules.get(type(value).__module__)):
        slots = [slot for base in type(value).__mro__ for slot in getattr(base, "__slots__", ())]
        return attributes | {slot: getattr(value, slot, None) for slot in slots if slot[:2] != "__"}
    return {
        name: held
        for name, held in attributes.items()
        if name == "__wrapped__" or (name[:1] != "_" and isinstance(held, SIMPLE))
    }


def _variables(function: FunctionType) -> dict[str, Any]:
    """The outer variables that a function reads, with what it reads from the user's modules."""
    code = function.__code__
    read = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            read[name] = cell.cell_contents
    if not code.co_filename.startswith(LIBRARIES):
        steps = list(_instructions(code))
        read |= {s.argval: function.__globals__.get(s.argval) for s in steps if s.opname == "LOAD_GLOBAL"}
        attributes = [step.argval for step in steps if step.opname == "LOAD_ATTR"]
        for owner, module in list(read.items()):
            if isinstance(module, ModuleType) and _is_the_users(module):
                read |= {f"{owner}.{name}": vars(module).get(name) for name in attributes}
    return read


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _written(code: CodeType) -> Iterator[str]:
    """The outer variables and attributes that this code counts in or appends to."""
    for step, following, third in triplewise(_instructions(code)):
        rebinds = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
        loads = step.opname in ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_ATTR")
        appends = following.opname == "LOAD_ATTR" and following.argval == "append"
        if step.opname == "STORE_GLOBAL" or rebinds or (loads and appends):
            yield step.argval
        elif step.argrepr in ("+=", "-=") and third.opname == "STORE_ATTR":
            yield third.argval
