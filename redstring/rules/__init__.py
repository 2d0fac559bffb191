"""All that knows English. The rest of the library uses these names, and never the word lists."""

from .assertion import is_doubted
from .index import Name, TextIndex, shared_index
from .inflection import other_forms
from .linking import link
from .phrases import bare_name, is_quantity, is_small_word, plain_predicate, split_preposition
from .short_forms import capitalised_runs, full_forms, short_forms
from .wording import Wording, pronouns_for, wording

__all__ = [
    "Name",
    "TextIndex",
    "Wording",
    "bare_name",
    "capitalised_runs",
    "full_forms",
    "is_doubted",
    "is_quantity",
    "is_small_word",
    "link",
    "other_forms",
    "plain_predicate",
    "pronouns_for",
    "shared_index",
    "short_forms",
    "split_preposition",
    "wording",
]
