"""The files of model-written replies: one for each arm, with a line for each request."""

import hashlib
import json
from pathlib import Path

from redstring.errors import InputError, RedstringError

from ..excerpts import with_excerpts, without_excerpts
from .capture import numbered_files, render
from .server import chunk_finder

COMMITTED = Path(__file__).parent / "model_written"


class CannotReplay(RedstringError):
    """An arm has no figures, because its replies are missing or do not answer what its tool asks."""


def request_hash(body):
    """The hash of the file that a capture of this request gives."""
    return _digest(render(body).encode())


def _digest(data):
    return hashlib.sha256(data).hexdigest()


def file_of(arm, folder):
    return folder / f"{arm.name}.jsonl"


def import_replies(arm, documents, requests, replies, folder):
    """Pair each `requests/<arm code>/NN.txt` with the same file under `replies`, and write the arm's file.

    What a reply copied from its document is kept as offsets: see `bench.excerpts`.
    """
    asked = numbered_files(requests / arm.code)
    if not asked:
        raise InputError(f"there are no requests in {requests / arm.code}")
    by_text = {document.text: document for document in documents}
    find = chunk_finder(by_text)
    lines = []
    for request in asked:
        reply = replies / arm.code / request.name
        if not reply.exists():
            raise InputError(f"there is no reply {reply}")
        text = find({"messages": [{"content": request.read_text(encoding="utf-8")}]})
        if text is None:
            raise InputError(f"{request} holds none of the texts: give --data and --third as for the capture")
        record = {
            "source": "model-written",
            "request": _digest(request.read_bytes()),
            "text": by_text[text].digest,
            "reply": without_excerpts(reply.read_text(encoding="utf-8").strip(), text),
        }
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    folder.mkdir(parents=True, exist_ok=True)
    file_of(arm, folder).write_text("".join(lines), encoding="utf-8")


def read_records(arm, folder, documents):
    """The lines of an arm's file, each with its reply as it was written."""
    file = file_of(arm, folder)
    if not file.exists():
        raise CannotReplay(f"there are no replies in {file}")
    texts = {document.digest: document.text for document in documents}
    records = [json.loads(line) for line in file.read_bytes().splitlines()]
    if any(record.get("text") not in texts for record in records):
        raise CannotReplay("these replies were written for other texts; see --data and --third")
    return [record | {"reply": with_excerpts(record["reply"], texts[record["text"]])} for record in records]


def read_replies(arm, folder, documents):
    """The reply for each request's hash."""
    return {record["request"]: record["reply"] for record in read_records(arm, folder, documents)}
