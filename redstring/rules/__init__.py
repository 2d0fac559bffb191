"""All that knows English. The rest of the library uses these names, and never the word lists."""

from .assertion import is_doubted
from .index import TextIndex, shared_index
from .inflection import find_other_forms
from .linking import link
from .phrases import bare_name, is_quantity, is_small_word, plain_predicate, split_preposition
from .short_forms import capitalised_runs, find_short_forms, full_forms
from .wordings import Wording, pronouns_for, wording

__all__ = [
    "TextIndex",
    "Wording",
    "bare_name",
    "capitalised_runs",
    "find_other_forms",
    "find_short_forms",
    "full_forms",
    "is_doubted",
    "is_quantity",
    "is_small_word",
    "link",
    "plain_predicate",
    "pronouns_for",
    "shared_index",
    "split_preposition",
    "wording",
]
