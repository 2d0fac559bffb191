"""This project: `build_graph` into the embedded store, with consolidation."""

from collections import Counter
from pathlib import Path

import redstring as rs


async def build(job, timed):
    """With the option `consolidated`, the graph is read back as a user gets it.

    Otherwise it is from before consolidation, which may join names that labelled answers keep apart.
    """
    documents = [rs.Document(document["text"], document["id"]) for document in job.documents]
    settings = {"chunk_size": job.chunk_size, "concurrency": job.concurrency, "progress": False} | job.options
    stored = settings.pop("store", True)
    consolidated = settings.pop("consolidated", False)
    settings["cache"] = job.folder if settings.get("cache") else False
    settings["model"] = rs.Endpoint(job.url, api_key="", max_tokens=job.cap)
    async with rs.open_store(Path(job.folder, "graph.db")) as store:
        with timed():
            graph = await rs.build_graph(documents, store=store if stored else None, **settings)
        job.notes["dropped"] = Counter(why for call in graph.call_log for _, why in call.dropped)
        graph = await store.read_graph() if stored else graph
    view = graph if consolidated else graph.extracted
    parts = {part.document.id: part for part in view.parts}
    return [neutral(parts[document.id]) for document in documents]


def neutral(part):
    entities = {entity.id: [entity.name, entity.type] for entity in part.joined_entities}
    return {"entities": entities, "facts": [triple.key for triple in part.joined_triples]}
