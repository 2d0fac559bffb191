"""A term in its other number: "pigeons" for "pigeon", and "bird of prey" for "birds of prey"."""

import re

from . import words as w

# Each has a singular's ending and its plural's. An ending of "-" is none.
_REGULAR = w.words("-_s s_ses x_xes z_zes sh_shes ch_ches o_oes y_ies lf_lves af_aves ife_ives sis_ses")
_LEARNED = w.words("a_ae us_i um_a ion_ia non_na ex_ices ix_ices")
# Each has a whole singular and its plural.
_IRREGULAR = w.words("""child_children corpus_corpora foot_feet genus_genera goose_geese louse_lice man_men
    mouse_mice ox_oxen person_people tooth_teeth woman_women""")
_UNCOUNTED = w.words("goods means news series species")
_HEAD = re.compile(rf"[^\W_]+(?=\s+{w.any_of(w.PREPOSITIONS)}\s|$)")


def other_numbers(term: str) -> list[str]:
    """The spellings that a term may have in its other number. Some are no words, and no text has those."""
    head = _HEAD.search(term)
    if not head:
        return []
    return [term[: head.start()] + form + term[head.end() :] for form in _forms(head[0])]


def _forms(word: str) -> list[str]:
    lower = word.lower()
    for pair in map(str.split, _IRREGULAR):
        if lower in pair:
            return pair
    if lower in _UNCOUNTED or word.endswith("S"):  # "AIDS" is no plural
        return []
    if word.isdigit():
        return [word + "s"]  # "B-52s"
    endings = _REGULAR | _LEARNED if word.islower() and len(word) > 3 else _REGULAR
    forms = []
    for ending in endings:
        singular, plural = ending.replace("-", "").split(" ")
        for old, new in ((singular, plural), (plural, singular)):
            form = lower.removesuffix(old) + new
            if lower.endswith(old) and not (plural == "s" and "ss" in (form[-2:], lower[-2:])):  # "princess"
                forms.append(form)
    if word[0].isupper() and w.GIVEN_NAMES.intersection([lower, *forms]):  # "Adams" is not "Adam"
        return []
    return [form for form in forms if min(len(word), len(form)) > 2 and form not in w.FUNCTION_WORDS]
