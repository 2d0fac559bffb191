"""All that knows English. The rest of the library uses these names, and never the word lists."""

from .assertion import is_doubted
from .claims import claim_key, is_definition, is_negated, is_objection, position, sentence_roles, stance
from .holders import holder_of
from .index import TextIndex, shared_index
from .inflection import find_other_forms, is_english
from .linking import link
from .names.identity import Identity, identify
from .names.lookalikes import lookalikes
from .names.parts import ParsedName, Proposal
from .names.reading import read_names
from .phrases import bare_name, is_quantity, is_small_word, plain_predicate, split_preposition
from .propositions import stands_alone
from .search import SearchWord, question_words, searchable, topic_words
from .short_forms import find_short_forms, shortened_in
from .support import fault_in
from .wordings import Wording, wording
