"""What became of each fact in our arms' replies, as a table to be labelled."""

import pandas as pd

import redstring as rs
from redstring.extraction.findings import Listed, Malformed, Stated
from redstring.extraction.grounding import REPEAT, ground
from redstring.extraction.replies import read_reply
from redstring.extraction.screening import screen
from redstring.graph import between_heads
from redstring.models.base import BadReply, Reply
from redstring.settings import Settings

from .replies import read_records
from .workloads import CHUNK_SIZE, passages_of

COLUMNS = "arm text subject predicate object given_number given_sentence kept why_not cited_sentence guessed"


async def write_facts(arms, texts, folder, file):
    """`text` is the number of the text's request. `guessed` marks a citation that is only the likeliest."""
    documents = [text.document for text in texts]
    rows = []
    for arm in arms:
        replies = {record["text"]: record["reply"] for record in read_records(arm, folder, documents)}
        for number, document in enumerate(documents, 1):
            fates = await fates_of(replies[document.digest], document)
            rows += [{"arm": arm.name, "text": number} | fate for fate in fates]
    table = pd.DataFrame(rows, columns=COLUMNS.split()).astype({"given_number": "Int64"})
    file.parent.mkdir(parents=True, exist_ok=True)
    table.to_csv(file, index=False)
    return table


async def fates_of(reply, document):
    """A row for each fact of a reply. One that cannot be read has its whole text as the subject."""
    try:
        records = read_reply(Reply(reply))
    except BadReply as error:
        return [{"kept": False, "why_not": str(error)}]
    (passage,) = passages_of(document, CHUNK_SIZE)
    screened = list(screen(records, passage, Settings(), known=()))
    model = rs.ChatModel(lambda system, prompt: reply)
    graph = await rs.build_graph(document, model=model, cache=False, progress=False)
    seen = set()
    rows = []
    for record, fact in zip(records, screened, strict=True):
        if isinstance(record, Malformed) and not record.why.startswith("no name"):
            rows.append({"subject": record.text, "kept": False, "why_not": record.why})
        if not isinstance(record, Stated):
            continue
        # Grounded with the names alone, so that the triples and the refusal are this fact's own.
        alone = [r for r in screened if isinstance(r, Listed) or r is fact]
        findings, dropped = ground(alone, passage, Settings())
        triples = findings.triples
        cited = citations(triples, graph)
        if isinstance(fact, Malformed):
            why_not = fact.why
        elif not triples:
            why_not = dropped[-1][1]
        elif seen.issuperset(triples):
            why_not = REPEAT
        else:
            why_not = "left out when names were joined" if cited.empty else ""
        seen.update(triples)
        row = {
            "subject": record.source,
            "predicate": record.predicate,
            "object": record.target,
            "given_number": record.sentence,
            "given_sentence": passage.lines.get(record.sentence, ""),
            "kept": not why_not,
            "why_not": why_not,
        }
        if not why_not:
            row["cited_sentence"] = "\n".join(" ".join(sentence.split()) for sentence in cited["sentence"])
            row["guessed"] = cited["guessed"].all()
        rows.append(row)
    return rows


def citations(triples, graph):
    """The graph's evidence for one fact: in these triples' own sentences, if it has any there."""
    keys = {triple.key for triple in between_heads(triples, graph.heads)}
    evidence = graph.evidence
    found = evidence[evidence.set_index(["source", "predicate", "target"]).index.isin(keys)]
    own = found[found["start"].isin([triple.start for triple in triples])]
    return found if own.empty else own
