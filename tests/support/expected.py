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
