"""The SAME_AS edges between entities, and keeping them right as documents come and go.

Entities are compared only if they share a key, which is made from a name. A NameKey node lists those that
have it, so linking all that keys lead to from a new document gives what linking the whole tenant would.
`unlinked` holds the tenant on each Document and NameKey that has changed since it was linked.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from importlib.metadata import version

from ..consolidation import link_documents
from ..consolidation.corpus import KEY_VERSION, name_keys
from ..graph import DocumentGraph
from ..overrides import Overrides, meaning
from ..records import Entity, Merge, Override, make_id, normalise
from .counts import count
from .schema import DOCUMENT, ENTITY, LINK, MARKER, NAME_KEY, OVERRIDES, Row, Rows
from .transaction import Transaction

GONE = "both were linked to an entity that is gone"
RULES = version("redstring-lab"), KEY_VERSION  # another version may make other keys


class NameIndex:
    """Some of a tenant's entities, and the NameKeys that were read to find them.

    A name that thousands of documents share must not be read thousands of times. So of the members of a
    group that linking cannot tell apart, a key lists one under `entities`, and the rest as `alike`.
    """

    def __init__(self, tenant: str, overrides: Overrides) -> None:
        self.tenant = tenant
        self.overrides = overrides
        self.entities: dict[str, Entity] = {}
        self.keys: dict[str, list[str]] = defaultdict(list)  # the ids of those entities, under each key
        self.stored = Rows()
        self.unread: dict[str, list[str]] = {}  # the `alike` of each stored key

    def add(self, entities: Iterable[Entity]) -> None:
        same = self.overrides.classes()
        for entity in entities:
            self.entities[entity.id] = entity
            for key in name_keys(entity):
                self.keys[make_id(self.tenant, "name", key)].append(entity.id)
            if same and any(normalise(name) in same for name in (entity.name, *entity.aliases)):
                self.keys[make_id(self.tenant, "override")].append(entity.id)

    async def read_reachable(self, tx: Transaction, with_alike: bool) -> None:
        """Add all the entities that a chain of shared keys leads to."""
        seen: set[str] = set()
        self.unread = {}
        while keys := self.keys.keys() - seen:
            seen |= keys
            ids = set()
            for row in await tx.read(NAME_KEY, "id", keys):
                self.stored.add([row])
                ids.update(row.entities)
                if with_alike:
                    ids.update(json.loads(row.alike))
                else:
                    self.unread[row.id] = json.loads(row.alike)
            self.add(await read_entities(tx, "id", ids - self.entities.keys()))
            if not with_alike and ids - self.entities.keys():  # one that stood for others was deleted
                return await self.read_reachable(tx, with_alike=True)

    async def links(self, tx: Transaction) -> tuple[set[Row], set[Row]]:
        """The links that the store has from these entities, less a user's own, and those that it should."""
        stored = {row for row in await tx.read(LINK, "id", self.entities) if row.reason is not None}
        wanted = link_documents(list(self.entities.values()), self.overrides)
        return stored, {LINK.row(link.entity_id, link.into, link.reason) for link in wanted}

    def affects_unread(self, stored: Iterable[Row], changes: Iterable[Row]) -> bool:
        """Whether any of these changes to the stored links is to a group that has unread members."""
        standing_in = {id for key, alike in self.unread.items() if alike for id in self.keys[key]}
        heads = {link.target for link in stored if link.source in standing_in}
        return any(link.target in heads for link in changes)

    def key_rows(self, links: Iterable[Row]) -> Rows:
        """The NameKeys of these entities, given their links."""
        shown: dict[object, str] = {}
        hidden = set()
        for id, head, reason in sorted(links):
            entity = self.entities[id]
            if shown.setdefault((entity.name, entity.type, entity.aliases, head, reason), id) != id:
                hidden.add(id)
        rows = Rows()
        for key, ids in self.keys.items():
            listed = sorted(set(ids) - hidden)
            alike = sorted(hidden.intersection(ids).union(self.unread.get(key, ())))
            if listed:
                rows.add([NAME_KEY.row(key, self.tenant, None, listed, json.dumps(alike))])
        return rows


async def link(
    tx: Transaction, tenant: str, given: Overrides, ids: Collection[str]
) -> tuple[set[Row], set[str]]:
    """Link what has changed. If some of the documents `ids` have not, see that no link has been lost.

    Returns the links that were written, and the documents that had lost some.
    """
    await lock_links(tx)
    changed = await tx.ids("Document", "unlinked", [tenant])
    unsettled = await tx.ids("NameKey", "unlinked", [tenant])
    overrides = given.joining.added(await stored_overrides(tx, tenant, "linking"))
    index = NameIndex(tenant, overrides)

    # One further NameKey holds a hash of the rules that the tenant was linked by, and how many links it got.
    # All is linked again if the rules have changed, or the store now has another number of links.
    note = make_id(tenant, "rules")
    rules = [make_id(RULES, sorted(map(meaning, overrides.listed)))]
    index.stored.add(await tx.read(NAME_KEY, "id", [note]))
    noted: Row = index.stored[NAME_KEY].get(note)
    has_rules = noted and noted.entities == rules and noted.alike.isdigit()  # at first there was no number
    total = int(noted.alike) if has_rules else 0
    link_all = not has_rules
    if has_rules and not changed.issuperset(ids):
        link_all = (await count(tx, "links", await documents_of(tx, tenant))).total() != total

    # Compare the changed entities with all that share their names, and with the alike only if need be.
    index.add(await read_entities(tx, "document_id", await documents_of(tx, tenant) if link_all else changed))
    new = set(index.entities)
    if link_all:
        index.stored.add(await tx.read(NAME_KEY, "tenant", [tenant]))
    else:
        index.keys |= {key: [] for key in unsettled - index.keys.keys()}
        await index.read_reachable(tx, with_alike=bool(unsettled))
    stored, wanted = await index.links(tx)
    if index.affects_unread(stored, [row for row in stored ^ wanted if row.source not in new]):
        await index.read_reachable(tx, with_alike=True)
        stored, wanted = await index.links(tx)

    # Write the links, the keys and the note, and take off the marks.
    await replace_links(tx, [tenant], stored, wanted)
    keys = index.key_rows(wanted)
    total = len(wanted) if link_all else total + len(wanted) - len(stored)
    keys.add([NAME_KEY.row(note, tenant, None, rules, str(total))])
    await tx.replace(index.stored, keys)
    await tx.update(DOCUMENT, "unlinked", ((id, None) for id in sorted(changed)))
    written = wanted - stored
    if has_rules and not changed and not unsettled:
        return written, {index.entities[row.source].document_id for row in written}
    return written, set()


async def unsettle(tx: Transaction, old: Rows) -> None:
    """Note that the entities of these stored documents are about to change."""
    for tenant in {row.tenant for row in old.of(DOCUMENT)}:
        index = NameIndex(tenant, Overrides())
        index.add(_as_entities(old.of(ENTITY)))
        keys = sorted([*index.keys, make_id(tenant, "override")])
        await tx.update(NAME_KEY, "unlinked", ((key, tenant) for key in keys))


async def lock_links(tx: Transaction) -> None:
    """Wait for any other writer of what joins documents."""
    await tx.lock(MARKER, ["schema"])


async def mark_stale(tx: Transaction, tenants: Iterable[str]) -> None:
    """Communities are computed from all of a tenant's documents, so any change to those outdates them."""
    await tx.each_id("MATCH (c:Community {tenant: row.id}) WHERE NOT c.stale SET c.stale = true", tenants)


async def documents_of(tx: Transaction, *tenants: str) -> set[str]:
    return await tx.ids("Document", "tenant", tenants)


async def read_entities(tx: Transaction, by: str, values: Collection[str]) -> list[Entity]:
    """Without their vectors."""
    return _as_entities(await tx.read(ENTITY, by, values, light=True))


def _as_entities(rows: Iterable[Row]) -> list[Entity]:
    named = (row for row in rows if row.name is not None and row.type is not None)
    return [Entity(row.id, row.document_id, row.name, row.type, tuple(row.aliases or ())) for row in named]


async def stored_overrides(tx: Transaction, tenant: str, column: str = "listed") -> list[Override]:
    """A tenant's corrections, or with "linking" those that its links must obey."""
    rows = await tx.read(OVERRIDES, "id", [make_id(tenant, "overrides")])
    return [tuple(override) for row in rows for override in json.loads(getattr(row, column))]


async def replace_links(
    tx: Transaction, tenants: Iterable[str], old: Collection[Row], new: Collection[Row]
) -> None:
    await tx.replace(Rows(old), Rows(new))
    if _groups(old) != _groups(new):
        await mark_stale(tx, tenants)


def _groups(links: Iterable[Row]) -> set[frozenset[str]]:
    members: dict[str, set[str]] = defaultdict(set)
    for id, head, _ in links:
        members[head].update((id, head))
    return set(map(frozenset, members.values()))


def to_heads(links: Iterable[Row]) -> dict[str, Row]:
    """The last link from each id, with every chain cut short so that one hop reaches the head of a group."""
    found = {link.source: link for link in links}
    for id in sorted(found):
        head = found[id].target
        seen = {id}
        while head in found and head not in seen:
            seen.add(head)
            head = found[head].target
        if head == id:
            del found[id]
        elif head != found[id].target:
            found[id] = found[id]._replace(target=head)
    return found


def among(ids: Iterable[str], links: Iterable[Row]) -> list[Merge]:
    """The links between these ids. Where a group's head is not one of them, its first member is the head."""
    inside = dict.fromkeys(ids)
    by_id = to_heads(sorted(links, key=lambda link: (link.reason or "", link.target)))
    heads: dict[str, str] = {}
    found = []
    for id, head, reason in (by_id[id] for id in inside if id in by_id):
        if head not in inside:
            head = heads.setdefault(head, id)
        if head != id:
            found.append(Merge(id, head, reason or ""))
    return sorted(found, key=lambda link: link.entity_id)


def links_among(parts: Iterable[DocumentGraph], links: Iterable[Row]) -> list[Merge]:
    """A tenant's links, as they join the entities of some of its documents. The longest name heads."""
    entities = [entity for part in parts for entity in part.entities if entity.id not in part.heads]
    entities.sort(key=lambda entity: (-len(entity.name), entity.name, entity.id))
    return among((entity.id for entity in entities), links)
