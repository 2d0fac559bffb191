"""One answer in each tool's own reply format, with only the fields that it requires and no spaces."""

from collections import defaultdict

from redstring.extraction.findings import dump
from redstring.extraction.prompt import REPLIES

from .tools import OURS
from .workloads import DEFAULT_REPLIES


def pypi_redstring(entities, facts):
    return dump(
        {
            "entities": [{"name": name, "entity_type": type} for name, type in entities],
            "relationships": [
                {"source_name": a, "target_name": b, "relationship_type": predicate}
                for a, predicate, b in facts
            ],
        }
    )


def graphrag(entities, facts):
    ids = {name: str(number) for number, (name, _) in enumerate(entities)}
    return dump(
        {
            "nodes": [
                {"id": ids[name], "label": type, "properties": {"name": name}} for name, type in entities
            ],
            "relationships": [
                {"type": predicate, "start_node_id": ids[a], "end_node_id": ids[b]}
                for a, predicate, b in facts
            ],
        }
    )


def lightrag(entities, facts):
    """Its facts have no direction, so a pair is one row. It drops a row with no description: each has "x"."""
    keywords = defaultdict(dict)
    for a, predicate, b in facts:
        keywords[min(a, b), max(a, b)][predicate] = None
    rows = [("entity", *entity, "x") for entity in entities]
    rows += [("relation", *pair, ",".join(predicates), "x") for pair, predicates in keywords.items()]
    return "\n".join([*map("<|#|>".join, rows), "<|COMPLETE|>"])


PEER_FORMATS = {"redstring": pypi_redstring, "neo4j-graphrag": graphrag, "lightrag": lightrag}


def minimal_reply(tool, answer, replies=DEFAULT_REPLIES):
    """Ours is written by what writes the prompt's example, so it is grouped and numbered as that is."""
    if tool != OURS:
        return PEER_FORMATS[tool](answer.entities, answer.facts)
    in_order = sorted(answer.stated, key=lambda fact: fact.sentence)
    return REPLIES[replies].write_reply(answer.listed, in_order, answer.sentences)
