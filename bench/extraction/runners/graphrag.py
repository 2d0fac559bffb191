"""neo4j-graphrag: the components of `SimpleKGPipeline`, which itself fixes the concurrency at 5.

Its writer and resolver need Neo4j. Here a `KGWriter` keeps the graph in memory, and equal names are joined
after the clock has stopped.
"""

import asyncio

from neo4j_graphrag.components.entity_relation_extractor import LLMEntityRelationExtractor, OnError
from neo4j_graphrag.components.graph_pruning import GraphPruning
from neo4j_graphrag.components.kg_writer import KGWriter, KGWriterModel
from neo4j_graphrag.components.schema import GraphSchema
from neo4j_graphrag.components.text_splitters.base import TextSplitter
from neo4j_graphrag.components.types import LexicalGraphConfig, Neo4jGraph, TextChunk
from neo4j_graphrag.experimental.pipeline import Pipeline
from neo4j_graphrag.llm import OpenAILLM
from pydantic import validate_call


class GivenChunks(TextSplitter):
    def __init__(self, spans):
        self.spans = spans

    def iter_chunks(self, text):
        return (TextChunk(text=text[a:b], index=index) for index, (a, b) in enumerate(self.spans))


class MemoryWriter(KGWriter):
    @validate_call
    async def run(self, graph: Neo4jGraph) -> KGWriterModel:
        self.graph = graph
        return KGWriterModel(status="SUCCESS")


async def build(job, timed):
    sampling = {"temperature": 0, "max_tokens": job.cap}
    llm = OpenAILLM("model", sampling, base_url=job.url, api_key="none")
    options = {"use_structured_output": llm.supports_structured_output} | job.options  # as the pipeline does
    extractor = LLMEntityRelationExtractor(
        llm, on_error=OnError.IGNORE, max_concurrency=job.concurrency, **options
    )
    free = GraphSchema.create_empty()  # with no schema at all it spends a call on guessing one
    reading = asyncio.Semaphore(job.concurrency)  # a pipeline run takes one document

    async def one(document):
        pipeline, writer = Pipeline(), MemoryWriter()
        pipeline.add_component(GivenChunks(document["chunks"]), "splitter")
        pipeline.add_component(extractor, "extractor")
        pipeline.add_component(GraphPruning(), "pruner")
        pipeline.add_component(writer, "writer")
        pipeline.connect("splitter", "extractor", {"chunks": "splitter"})
        pipeline.connect("extractor", "pruner", {"graph": "extractor"})
        pipeline.connect("pruner", "writer", {"graph": "pruner.graph"})
        async with reading:
            schemas = {name: {"schema": free} for name in ("extractor", "pruner")}
            await pipeline.run({"splitter": {"text": document["text"]}} | schemas)
        return writer.graph

    with timed():
        graphs = await asyncio.gather(*map(one, job.documents))
    return [neutral(graph) for graph in graphs]


def neutral(graph):
    lexical = LexicalGraphConfig().lexical_graph_node_labels
    entities = {node.id: [name(node), node.label] for node in graph.nodes if node.label not in lexical}
    facts = [[edge.start_node_id, edge.type, edge.end_node_id] for edge in graph.relationships]
    return {"entities": entities, "facts": facts}


def name(node):
    """With no schema a model may call the name anything, such as "title"."""
    return str(node.properties.get("name") or next(iter(node.properties.values()), node.id))
