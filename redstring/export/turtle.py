"""A graph's tables as RDF, in Turtle. Text goes only into quoted literals and percent-encoded IRIs."""

from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from ..records import make_id
from .networks import theory_links
from .tables import Record, Tables, as_json, records

type Pair = tuple[str, str]  # a property and its value, both as Turtle
PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "prov": "http://www.w3.org/ns/prov#",
    "oa": "http://www.w3.org/ns/oa#",
    "dcterms": "http://purl.org/dc/terms/",
    "cito": "http://purl.org/spar/cito/",
    "schema": "https://schema.org/",
    "rs": "urn:redstring:term:",
}
# The standard names for our types, links and columns. Any other column is a term of our own.
CLASSES = {
    "person": "schema:Person",
    "organization": "schema:Organization",
    "place": "schema:Place",
    "work": "schema:CreativeWork",
    "event": "schema:Event",
    "concept": "skos:Concept",
}
LINKS = {
    "supports": "cito:supports",
    "attacks": "cito:disputes",
    "mentions": "schema:mentions",
    "in community": "dcterms:isPartOf",
}
COLUMNS = {
    "name": "rdfs:label",
    "label": "rdfs:label",
    "aliases": "skos:altLabel",
    "description": "dcterms:description",
    "summary": "dcterms:description",
    "text": "schema:text",
}
METADATA = {
    **dict.fromkeys(("title", "article title", "document title", "ti"), "dcterms:title"),
    **dict.fromkeys(("author", "authors", "au"), "schema:author"),
    **dict.fromkeys(("year", "publication year", "py"), "dcterms:date"),
    **dict.fromkeys(("doi", "di"), "dcterms:identifier"),
}
PLACE = ("document", "start", "end", "page", "section")


def turtle_file(tables: Tables) -> bytes:
    prefixes = "".join(f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in PREFIXES.items())
    blocks = [prefixes, *_provenance(tables), *_entities(tables), *_facts(tables), *_theory(tables)]
    return "\n".join(blocks).encode(errors="replace")


def _provenance(tables: Tables) -> Iterator[str]:
    for document in records(tables["documents"]):
        source = document.pop("source")
        pairs = [("rdfs:label", _literal(source))]
        for name, value in document.items():
            pairs.append((_iri("metadata", name), _literal(value)))
            if name.lower() in METADATA:
                pairs.append((METADATA[name.lower()], _literal(value)))
        yield _block(_document(source), "schema:CreativeWork", pairs)
    for step in records(tables["provenance"]):
        iri = _iri("step", make_id(*step.values()))
        used = [("prov:used", _document(source)) for source in step.pop("documents")]
        yield _block(iri, "prov:Activity", [*_columns(step), *used])


def _entities(tables: Tables) -> Iterator[str]:
    for type in tables["entities"]["type"].unique():
        broader = [("rdfs:subClassOf", CLASSES[type])] if type in CLASSES else []
        yield _block(_iri("type", type), "rdfs:Class", [("rdfs:label", _literal(type)), *broader])
    for entity in records(tables["entities"]):
        yield _block(_iri("node", entity["id"]), _iri("type", entity["type"]), _columns(entity, "id", "type"))


def _facts(tables: Tables) -> Iterator[str]:
    """Each fact is a plain triple, and also a statement that leads to every passage that it came from."""
    passages: dict[tuple[str, ...], list[str]] = {}
    for row in records(tables["evidence"]):
        passages.setdefault(_ends(row), []).append(_passage(row, row["sentence"]))
    for predicate in tables["triples"]["predicate"].unique():
        yield _block(_iri("relation", predicate), "rdf:Property", [("rdfs:label", _literal(predicate))])
    for fact in records(tables["triples"]):
        ends = _ends(fact)
        cited = passages.get(ends, [])
        if not cited and "document" in fact:  # it was inferred
            cited = [_passage(fact, fact["sentence"])]
        pairs = [
            *zip(("rdf:subject", "rdf:predicate", "rdf:object"), ends, strict=True),
            *_columns(
                fact, *PLACE, "source", "predicate", "target", "source_name", "target_name", "sentence"
            ),
            *(("prov:wasDerivedFrom", passage) for passage in cited),
        ]
        yield f"{' '.join(ends)} ."
        yield _block(_iri("fact", make_id(*ends)), "rdf:Statement", pairs)


def _theory(tables: Tables) -> Iterator[str]:
    for atom in records(tables.get("atoms")):
        pairs = [*_columns(atom, *PLACE, "id", "claim", "entities")]
        pairs.append(("prov:wasDerivedFrom", _passage(atom, atom["text"])))
        yield _block(_iri("node", atom["id"]), "schema:Claim", pairs)
    for community in records(tables.get("communities")):
        pairs = [*_columns(community, "id", "members", "parent")]
        yield _block(_iri("node", community["id"]), "rs:Community", pairs)
    for link in theory_links(tables):
        predicate = LINKS.get(link["predicate"]) or _iri("term", link["predicate"])
        yield f"{_iri('node', link['source'])} {predicate} {_iri('node', link['target'])} ."


def _ends(fact: Record) -> tuple[str, ...]:
    return _iri("node", fact["source"]), _iri("relation", fact["predicate"]), _iri("node", fact["target"])


def _passage(row: Record, quotation: str) -> str:
    """A place in a document, as the Web Annotation vocabulary gives one."""
    pairs = [
        ("oa:hasSource", _document(row["document"])),
        *_columns({name: row.get(name, "") for name in ("section", "page")}),
        ("oa:hasSelector", f"[ a oa:TextQuoteSelector ; oa:exact {_literal(quotation)} ]"),
        ("oa:hasSelector", f"[ a oa:TextPositionSelector ; oa:start {row['start']} ; oa:end {row['end']} ]"),
    ]
    return f"[ a oa:SpecificResource ; {' ; '.join(map(' '.join, pairs))} ]"


def _columns(row: Record, *left_out: str) -> Iterator[Pair]:
    """A row's values. A list gives its property once for each item."""
    for name, value in row.items():
        if name not in left_out and value != "":
            for item in value if isinstance(value, list | tuple) else [value]:
                yield COLUMNS.get(name, f"rs:{name}"), _literal(item)


def _block(subject: str, type: str, pairs: Iterable[Pair]) -> str:
    lines = [f"{subject} a {type}", *map(" ".join, pairs)]
    return " ;\n    ".join(lines) + " .\n"


def _document(source: str) -> str:
    return _iri("document", make_id(source))


def _iri(kind: str, name: str) -> str:
    return f"<urn:redstring:{kind}:{quote(name, safe='', errors='replace')}>"


def _literal(value: Any) -> str:
    """Turtle writes strings, whole numbers and truth values as JSON does."""
    if isinstance(value, float):
        return f'"{value}"^^xsd:double'
    if isinstance(value, list | tuple | dict):
        return f"{as_json(as_json(value))}^^rdf:JSON"
    return as_json(value)
