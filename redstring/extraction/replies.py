"""Reading a reply into records, whichever form it has."""

from ..models.base import Reply
from . import compact_reply, open_reply
from .findings import Record


def read_reply(reply: Reply) -> list[Record]:
    """A language model's records. They are read in the form that they came in, whichever was asked for."""
    before, opening, _ = reply.answer.partition('"entities"')
    form = compact_reply if opening and "names:" not in before else open_reply
    return form.read_reply(reply)
