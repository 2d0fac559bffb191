"""The files of model-written replies: one for each arm, with a line for each request."""

import hashlib
import json
from pathlib import Path

from redstring.errors import InputError

from .capture import numbered_files, render

COMMITTED = Path(__file__).parent / "model_written"


def request_hash(body):
    """The hash of the file that a capture of this request gives."""
    return _digest(render(body).encode())


def _digest(data):
    return hashlib.sha256(data).hexdigest()


def file_of(arm, folder):
    return folder / f"{arm.name}.jsonl"


def import_replies(arm, requests, replies, folder):
    """Pair each `requests/<arm code>/NN.txt` with the same file under `replies`, and write the arm's file."""
    asked = numbered_files(requests / arm.code)
    if not asked:
        raise InputError(f"there are no requests in {requests / arm.code}")
    lines = []
    for request in asked:
        reply = replies / arm.code / request.name
        if not reply.exists():
            raise InputError(f"there is no reply {reply}")
        record = {
            "source": "model-written",
            "request": _digest(request.read_bytes()),
            "reply": reply.read_text(encoding="utf-8").strip(),
        }
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    folder.mkdir(parents=True, exist_ok=True)
    file_of(arm, folder).write_text("".join(lines), encoding="utf-8")


def read_replies(arm, folder):
    """The reply for each request's hash."""
    records = map(json.loads, file_of(arm, folder).read_bytes().splitlines())
    return {record["request"]: record["reply"] for record in records}
