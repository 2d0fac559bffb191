"""Phase 5: communities of entities."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from more_itertools import map_reduce

from ..graph import Graph
from ..records import Community, Entity, make_id

LARGEST = 10  # a community with more members is split, at the next level, if it can be


def find_communities(graph: Graph, seed: int) -> list[Community]:
    """Hierarchical Leiden over each tenant's facts. An entity with no fact is in no community."""
    from scipy.sparse import csr_array

    facts = graph.joined_triples
    degrees = Counter(id for fact in facts for id in (fact.source, fact.target))
    # Entities go by their rank in connections, which does not depend on a file's path as their ids do.
    ranked = [entity for entity in graph.joined_entities if entity.id in degrees]
    ranked.sort(key=lambda entity: (-degrees[entity.id], entity.name, entity.id))
    rank = {entity.id: n for n, entity in enumerate(ranked)}
    ends = [rank[fact.source] for fact in facts], [rank[fact.target] for fact in facts]
    links = csr_array(([1.0] * len(facts), ends), shape=(len(ranked), len(ranked)))
    links += links.T
    found: list[Community] = []
    tenants = map_reduce(rank.values(), lambda n: graph.part(ranked[n].document_id).document.tenant)
    for tenant, rows in tenants.items():
        everything = Community("", -1, tenant=tenant)
        found += _split(everything, [ranked[n] for n in rows], links[rows][:, rows], seed)
    return sorted(found, key=lambda community: (community.level, -len(community.members), community.id))


def _split(parent: Community, entities: Sequence[Entity], links: Any, seed: int) -> Iterator[Community]:
    """The communities within one, at all levels. `links` is the sparse matrix of its entities' facts."""
    # The library's hierarchical_leiden takes only edges between strings, which is slow on a large graph.
    from graspologic_native import leiden_csr

    starts = links.indptr.astype("int64")
    _, labels = leiden_csr(starts, links.indices.astype("int32"), links.data, len(entities), seed=seed)
    groups = map_reduce(range(len(entities)), labels.get)
    if parent.id and len(groups) == 1:
        return
    level = parent.level + 1
    for rows in groups.values():
        members = [entities[n] for n in rows]
        ids = tuple(sorted(entity.id for entity in members))
        label = ", ".join(entity.name for entity in members[:3])
        id = make_id(parent.tenant, level, "".join(ids))
        community = Community(id, level, label, parent.tenant, ids, parent.id)
        yield community
        if len(members) > LARGEST:
            yield from _split(community, members, links[rows][:, rows], seed)
