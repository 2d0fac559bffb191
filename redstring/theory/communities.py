"""Phase 5: communities of entities."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..graph import Graph
from ..records import Community, Entity, make_id

LARGEST = 10  # a community with more members is split, at the next level, if it can be


def find_communities(graph: Graph, seed: int) -> list[Community]:
    """Hierarchical Leiden over each tenant's facts. An entity with no fact is in no community."""
    degrees = Counter(id for fact in graph.joined_triples for id in (fact.source, fact.target))
    # Entities go by their rank in connections, which does not depend on a file's path as their ids do.
    ranked = [entity for entity in graph.joined_entities if entity.id in degrees]
    ranked.sort(key=lambda entity: (-degrees[entity.id], entity.name, entity.id))
    rank = {entity.id: n for n, entity in enumerate(ranked)}
    tenants = [graph.part(entity.document_id).document.tenant for entity in ranked]
    pairs = defaultdict(list)
    for fact in graph.joined_triples:
        a, b = sorted((rank[fact.source], rank[fact.target]))
        pairs[tenants[a]].append((a, b))
    found = [community for tenant in pairs for community in _of_tenant(tenant, pairs[tenant], ranked, seed)]
    return sorted(found, key=lambda community: (community.level, -len(community.members), community.id))


def _of_tenant(
    tenant: str, pairs: list[tuple[int, int]], ranked: Sequence[Entity], seed: int
) -> Iterator[Community]:
    from graspologic_native import hierarchical_leiden

    edges = [(str(a), str(b), count) for (a, b), count in Counter(sorted(pairs)).items()]
    clusters = defaultdict(list)
    for entry in hierarchical_leiden(edges, max_cluster_size=LARGEST + 1, seed=seed):
        clusters[entry.level, entry.cluster, entry.parent_cluster].append(int(entry.node))
    ids: dict[int | None, str] = {None: ""}
    for (level, cluster, parent), ranks in sorted(clusters.items()):
        entities = [ranked[n] for n in sorted(ranks)]
        members = tuple(sorted(entity.id for entity in entities))
        label = ", ".join(entity.name for entity in entities[:3])
        ids[cluster] = make_id(tenant, level, "".join(members))
        yield Community(ids[cluster], level, label, tenant, members, ids[parent])
