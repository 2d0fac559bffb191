"""What must be done to the data of an old store, once it has the tables, columns and indexes of schema.py."""

from collections.abc import Awaitable, Callable

from .transaction import Transaction

# STEPS[n] brings the data from version n - 1 to n, in the transaction that sets the version to n.
# A version that only adds properties which may stay empty needs no step.
STEPS: dict[int, Callable[[Transaction], Awaitable[None]]] = {}
