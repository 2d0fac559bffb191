"""PyPI's redstring: `build_graph` into its in-memory store."""

import asyncio
import uuid

from redstring.llm.adapters.langchain import LangChainLlmProvider

import redstring

TENANT = uuid.UUID(int=1)


class GivenChunks:
    chunker_type = "given"

    def __init__(self, spans):
        self.spans = spans

    def chunk(self, text, max_chunk_size=None, overlap_size=None):
        chunks = [redstring.Chunk(text[a:b], index, a, b) for index, (a, b) in enumerate(self.spans)]
        return redstring.ChunkingResult(chunks, len(chunks), len(text))


async def build(job, timed):
    provider = LangChainLlmProvider.openai_compatible(base_url=job.url, model="model", max_tokens=job.cap)
    store = redstring.InMemoryGraphStore()
    reading = asyncio.Semaphore(job.concurrency)  # it builds one document a call

    async def one(document):
        async with reading:
            await redstring.build_graph(
                redstring.SourceDocument(id=document["id"], text=document["text"]),
                provider=provider,
                store=store,
                tenant_id=TENANT,
                chunker=GivenChunks(document["chunks"]),
                concurrency=job.concurrency,
                gleanings=0,
                skip_failed_chunks=True,
                allow_partial=True,
            )

    with timed():
        await asyncio.gather(*map(one, job.documents))
    stored, graphs = await store.find_entities(TENANT), []
    for document in job.documents:
        entities = [entity for entity in stored if entity.provenance.source_id == document["id"]]
        facts = await store.get_relationships_for([entity.id for entity in entities], TENANT)
        graphs.append(
            {
                "entities": {str(e.id): [e.name, e.entity_type] for e in entities},
                "facts": [
                    [str(f.source_entity_id), f.relationship_type, str(f.target_entity_id)] for f in facts
                ],
            }
        )
    return graphs
