"""Prepare the `written` part: capture the tools' requests, then import the replies that a model wrote."""

import argparse
import asyncio
import sys
from pathlib import Path

from bench.__main__ import DATA
from redstring.errors import RedstringError

from .arms import ARMS
from .capture import capture
from .replies import COMMITTED, file_of, import_replies
from .texts import UNSEEN, read_texts


def run_capture(arm, options):
    documents = [text.document for text in read_texts(options.data, options.third)]
    asyncio.run(capture(arm, documents, options.requests))
    print(f"{arm.name}: {len(documents)} requests in {options.requests / arm.code}")


def run_import(arm, options):
    documents = [text.document for text in read_texts(options.data, options.third)]
    import_replies(arm, documents, options.requests, options.replies, options.into)
    print(f"{arm.name}: {file_of(arm, options.into)}")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.extraction", description=__doc__)
    commands = parser.add_subparsers(required=True)
    capturing = commands.add_parser("capture", help="write each request as REQUESTS/<arm>/NN.txt")
    importing = commands.add_parser("import", help="keep each REPLIES/<arm>/NN.txt under its request's hash")
    codes = ", ".join(f"{code} {arm.name}" for code, arm in ARMS.items())
    for command, run in ((capturing, run_capture), (importing, run_import)):
        command.add_argument("requests", type=Path, metavar="REQUESTS")
        command.add_argument("--arm", nargs="+", choices=ARMS, default=ARMS, help=f"only these: {codes}")
        command.add_argument("--data", type=Path, default=DATA, help="the folder of labelled sets")
        command.add_argument(
            "--third",
            type=int,
            choices=range(3),
            default=UNSEEN,
            help="which third of the articles to draw on",
        )
        command.set_defaults(run=run)
    importing.add_argument("replies", type=Path, metavar="REPLIES")
    importing.add_argument("--into", type=Path, default=COMMITTED, help="another folder, for a trial")
    options = parser.parse_args()
    try:
        for code in options.arm:
            options.run(ARMS[code], options)
    except (RedstringError, FileNotFoundError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
