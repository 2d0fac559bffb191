"""A document's metadata as values that JSON can hold."""

import math
from collections.abc import Callable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from .errors import InputError

EXACT = 2**53  # a float below this holds every whole number


def _refuse(value: object) -> str:
    kinds = "text, numbers, dates, lists and dicts"
    raise InputError(f"metadata can hold only {kinds}, not the {type(value).__name__} {value!r:.40}")


def plain_metadata(metadata: object, other: Callable[[Any], str] = _refuse) -> dict[str, Any]:
    """A copy without its missing values. `other` is given any value that JSON has no form for."""
    if not isinstance(metadata, Mapping):
        raise InputError(f'metadata must be a dict, such as {{"year": 2004}}, not {metadata!r:.40}')
    pairs = ((plain_value(str(name)), plain_value(value, other)) for name, value in metadata.items())
    return {name: value for name, value in pairs if value not in (None, "")}


def plain_value(value: Any, other: Callable[[Any], str] = _refuse) -> Any:
    """A value as JSON holds it: 2004.0 is 2004, a date is text, and whatever is missing is None."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # half a surrogate pair cannot be stored
    if value is None or isinstance(value, bool):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas's, which is slow to import
        return None
    if type(value).__name__ == "datetime64":  # NumPy would give its nanoseconds as a number
        value = value.astype("datetime64[us]")
    if hasattr(value, "tolist"):
        return plain_value(value.tolist(), other)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        number = float(value)
        if not math.isfinite(number):
            return None if math.isnan(number) else str(number)
        return int(number) if number.is_integer() and abs(number) < EXACT else number
    if isinstance(value, date | time | timedelta):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Mapping):
        return plain_metadata(value, other)
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [plain_value(item, other) for item in value]
    return other(value)
