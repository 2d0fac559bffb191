"""This project: `build_graph` into the embedded store, with consolidation."""

from pathlib import Path

import redstring as rs


async def build(job, timed):
    """The graph is read back from before consolidation, which may join names that the answers keep apart."""
    documents = [rs.Document(document["text"], document["id"]) for document in job.documents]
    settings = {"chunk_size": job.chunk_size, "concurrency": job.concurrency, "progress": False} | job.options
    stored, cached = settings.pop("store", True), settings.pop("cache", False)
    settings |= {"model": rs.Endpoint(job.url, api_key=""), "cache": cached and job.folder}
    async with rs.open_store(Path(job.folder, "graph.db")) as store:
        with timed():
            graph = await rs.build_graph(documents, store=store if stored else None, **settings)
        graph = await store.read_graph() if stored else graph
    parts = {part.document.id: part for part in graph.extracted.parts}
    return [neutral(parts[document.id]) for document in documents]


def neutral(part):
    entities = {entity.id: [entity.name, entity.type] for entity in part.joined_entities}
    return {"entities": entities, "facts": [triple.key for triple in part.joined_triples]}
