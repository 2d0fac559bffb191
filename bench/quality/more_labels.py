"""Further labelled names, from checkouts of LitBank, GUM and Re-DocRED, in the format of `rs.read_gold`.

    python -m bench.quality.more_labels CHECKOUTS DATA OUT

CHECKOUTS holds the folders litbank, gum and redocred. Documents that DATA has already are left out.
OUT gets the folders `held_out` and `tuning`.
"""

import json
import re
import sys
from collections import defaultdict
from hashlib import sha256
from pathlib import Path

import networkx as nx

HELD_OUT_GENRES = ("academic", "bio", "news", "voyage")
TUNING_GENRES = ("essay", "fiction", "interview", "letter", "speech", "textbook")
HELD_OUT_ARTICLES = 200
REDOCRED_TYPES = {"PER": "person", "ORG": "organization", "LOC": "location", "MISC": "miscellaneous"}


def rejoined(tokens):
    """Tokens as running text."""
    text = re.sub(r'" (.*?) "', r'"\1"', " ".join(" ".join(tokens).split()))
    text = re.sub(r" ([,.;:!?)\]”%]|['’]s\b|n['’]t\b)", r"\1", text)
    return re.sub(r"([(\[“]) ", r"\1", text).replace(" - ", "-")


def record(id, text, chains):
    """`chains` has a list of `(name, type)` for each entity."""
    entities = [
        {"id": number, "type": chain[0][1], "names": list(dict.fromkeys(name for name, _ in chain))}
        for number, chain in enumerate(filter(None, chains))
    ]
    return {"id": id, "text": text, "entities": entities}


def redocred(file):
    for article in json.loads(file.read_text("utf-8")):
        sentences = article["sents"]
        chains = [
            [
                (rejoined(sentences[m["sent_id"]][slice(*m["pos"])]), REDOCRED_TYPES[m["type"]])
                for m in mentions
                if m["type"] in REDOCRED_TYPES
            ]
            for mentions in article["vertexSet"]
        ]
        text = " ".join(map(rejoined, sentences))
        yield record(f"redocred/{article['title'].replace(' ', '_')}", text, chains)


def litbank(folder):
    """The proper names of each chain. Chains in apposition are one."""
    for file in sorted(folder.glob("coref/tsv/*.ann")):
        names = {}
        links = nx.Graph()
        for line in file.read_text("utf-8").splitlines():
            kind, mention, *fields = line.split("\t")
            if kind == "MENTION" and fields[-1] == "PROP":
                names[mention] = rejoined(fields[-3].split()), fields[-2]
                links.add_node(mention)
            elif kind in ("COREF", "APPOS"):
                links.add_edge(mention, fields[0])
        chains = [[names[m] for m in names if m in chain] for chain in nx.connected_components(links)]
        lines = file.with_suffix(".txt").read_text("utf-8").splitlines()
        text = " ".join(rejoined(line.split()) for line in lines)
        yield record(f"litbank/{file.stem.removesuffix('_brat')}", text, chains)


def gum(folder, genres):
    for file in sorted(folder.glob("dep/GUM_*.conllu")):
        if file.stem.split("_")[1] in genres:
            text = ""
            chains = defaultdict(list)
            for block in file.read_text("utf-8").strip().split("\n\n"):
                text += "\n\n" if "# newpar" in block else " "
                text += re.search(r"^# text = (.*)", block, re.M)[1]
                tokens = [line.split("\t") for line in block.splitlines() if re.match(r"\d+\t", line)]
                for chain, type, span in _gum_mentions(tokens):
                    if type != "time" and (name := _gum_name(span)):
                        chains[chain].append((name, type))
            yield record(f"gum/{file.stem}", text.strip(), chains.values())


def _gum_mentions(tokens):
    opened = defaultdict(list)
    for index, token in enumerate(tokens):
        label = re.search(r"Entity=([^|]*)", token[9])
        for opens, closes_too, closes in re.findall(r"\(([^()]+)(\)?)|(\d+)\)", label[1] if label else ""):
            chain = closes or opens.split("-")[0]
            if opens:
                opened[chain].append((index, opens.split("-")[1]))
            if closes or closes_too:
                start, type = opened[chain].pop()
                yield chain, type, tokens[start : index + 1]


def _gum_name(span):
    """The head of a noun phrase, if that is a proper noun, with the capitalised words that hang on it."""
    ids = {token[0] for token in span}
    head = next(token for token in span if token[6] not in ids)
    if head[3] != "PROPN" or any(token[6] == head[0] and token[7] == "conj" for token in span):
        return ""
    kept = [head]
    for parent in kept:
        for token in span:
            is_of = token[7] == "nmod" and any(t[6] == token[0] and t[1] in ("of", "for") for t in span)
            is_part = token[7] in ("flat", "compound", "amod", "nummod", "nmod:desc", "dep") or is_of
            if token[6] == parent[0] and is_part and token[4].startswith(("NNP", "CD")):
                kept.append(token)
    places = [span.index(token) for token in kept]
    return rejoined(token[1] for token in span[min(places) : max(places) + 1])


def main(checkouts, data, out):
    def unused(name, records):
        lines = (data / f"{name}.jsonl").read_text("utf-8").splitlines()
        used = {json.loads(line)["id"] for line in lines}
        return [record for record in records if record["id"] not in used]

    articles = unused("redocred", redocred(checkouts / "redocred/data/test_revised.json"))
    articles.sort(key=lambda article: sha256(article["id"].encode()).digest())
    sets = {
        "held_out/litbank": unused("litbank", litbank(checkouts / "litbank")),
        "held_out/gum": unused("gum", gum(checkouts / "gum", HELD_OUT_GENRES)),
        "held_out/redocred": articles[:HELD_OUT_ARTICLES],
        "tuning/gum": unused("gum", gum(checkouts / "gum", TUNING_GENRES)),
        "tuning/redocred": unused("redocred", redocred(checkouts / "redocred/data/dev_revised.json")),
    }
    for name, records in sets.items():
        file = out / f"{name}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        print(name, len(records))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
