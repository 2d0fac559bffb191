"""LightRAG: `ainsert` into its default file stores, with free embeddings and no calls but extraction."""

import re
from functools import partial

import numpy as np
from lightrag import LightRAG
from lightrag.constants import GRAPH_FIELD_SEP
from lightrag.kg.shared_storage import finalize_share_data
from lightrag.llm.openai import openai_complete_if_cache
from lightrag.utils import EmbeddingFunc, Tokenizer, setup_logger

NEVER = 10**6
setup_logger("lightrag", level="WARNING", enable_file_logging=False)


class Words:
    """Stands in for tiktoken, which downloads its table. With chunks given, it only checks lengths."""

    def encode(self, content):
        return re.findall(r"\s*\S+", content)

    def decode(self, tokens):
        return "".join(tokens)


async def embed(texts):
    return np.ones((len(texts), 2), dtype=np.float32)


async def build(job, timed):
    chunks = {d["text"].strip(): [d["text"][a:b] for a, b in d["chunks"]] for d in job.documents}

    def given_chunks(tokenizer, content, *_):
        texts = enumerate(chunks.get(content, [content]))
        return [{"content": t, "tokens": len(tokenizer.encode(t)), "chunk_order_index": i} for i, t in texts]

    rag = LightRAG(
        working_dir=job.folder,
        llm_model_func=partial(openai_complete_if_cache, "model", base_url=job.url, api_key="none"),
        llm_model_kwargs={"temperature": 0, "max_tokens": job.cap},
        llm_model_max_async=job.concurrency,
        max_parallel_insert=job.concurrency,
        default_llm_timeout=3600,
        entity_extract_max_gleaning=0,
        force_llm_summary_on_merge=NEVER,
        summary_max_tokens=12_000,
        enable_llm_cache=False,
        enable_llm_cache_for_entity_extract=False,
        embedding_func=EmbeddingFunc(embedding_dim=2, func=embed),
        tokenizer=Tokenizer("words", Words()),
        chunking_func=given_chunks,
    )
    await rag.initialize_storages()
    files = [f"{number}.txt" for number in range(len(job.documents))]
    with timed():
        await rag.ainsert([document["text"] for document in job.documents], file_paths=files)
    nodes = await rag.chunk_entity_relation_graph.get_all_nodes()
    edges = await rag.chunk_entity_relation_graph.get_all_edges()
    await rag.finalize_storages()
    finalize_share_data()  # else the next job finds its documents already stored

    def of(file, records):
        return [record for record in records if file in record["file_path"].split(GRAPH_FIELD_SEP)]

    return [
        {
            "entities": {node["id"]: [node["id"], node["entity_type"]] for node in of(file, nodes)},
            "facts": [[edge["source"], edge["keywords"], edge["target"]] for edge in of(file, edges)],
        }
        for file in files
    ]
