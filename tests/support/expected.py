"""The messages that an undisturbed service publishes, from the embedded engine."""

from onefold import Resolver


def published(config, changes):
    """The memberships topic and the entities topic, message by message."""
    memberships, entities = [], []
    with Resolver(config) as resolver:
        for change in changes:
            for outcome in resolver.advance(resolver.prepare(change)):
                memberships += [(r, e and {"record": r, "entity": e}) for r, e in outcome.memberships]
                for entity in map(resolver.entity, outcome.changed):
                    entities.append(
                        (entity.id, {"entity": entity.id, "size": entity.size, "members": entity.members})
                    )
                entities += [(id, {"entity": id, "merged_into": into}) for id, into in outcome.merged]
                entities += [(id, None) for id in outcome.emptied]
    return memberships, entities


def by_key(messages):
    """Each key's messages in order. Between keys, the order depends on how the shards interleave."""
    keys = {}
    for key, value in messages:
        keys.setdefault(key, []).append(value)
    return keys


def assert_published(service, config, changes):
    memberships, entities = published(config, changes)
    assert by_key(service.read("memberships")) == by_key(memberships)
    assert by_key(service.read("entities")) == by_key(entities)
