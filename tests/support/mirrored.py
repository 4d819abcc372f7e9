"""A store that goes through what a dataset went through, with the workers stopped."""

from onefold import Resolver, Settle, rebuild


def rebuilt_at(change, before, after, changes, state):
    """It is rebuilt right after the change of that number. Returns what the rebuild reported."""
    remaining = iter(changes)
    with Resolver(before, state, durable=False) as resolver:
        ledger = resolver.engine.ledger
        while ledger.number < change:
            resolver.apply([next(remaining) for _ in range(min(1_000, change - ledger.number))])
    result = rebuild(state, after)
    with Resolver(state=state, durable=False) as resolver:
        resolver.apply([*remaining, Settle()])
    return result
