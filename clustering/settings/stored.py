"""The configuration that a store was built with."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from onefold.clustering.config.schema import NO_FIELDS_YET, Config, Kafka
from onefold.clustering.errors import StoreError
from onefold.clustering.settings.load import Settings, load_config, read_config
from onefold.clustering.settings.upgrade import upgraded
from onefold.clustering.storage.store import Store


def noted(store: Store, name: str) -> Config | None:
    """Under "config" is the one that the store was given, and under "learned" any later one."""
    text = store.notes.find(name)
    return None if text is None else msgspec.convert(upgraded(msgspec.json.decode(text)), Config)


def note(store: Store, name: str, config: Config) -> None:
    store.notes.put(name, as_noted(config))


def as_noted(config: Config) -> str:
    """Less what it says of Kafka, which may be secret."""
    return msgspec.json.encode(replace(config, kafka=Kafka())).decode()


def in_force(given: Config, learned: Config | None) -> Config:
    """Until a partial configuration has had a record to learn from, it matches nothing."""
    if learned is None and given.is_partial:
        learned = Config(fields=NO_FIELDS_YET)
    return given.with_matching(learned) if learned else given


def checked(given: Settings, overrides: Iterable[str] = ()) -> Config:
    """As `load_config`, but it may be partial."""
    config = read_config(given, overrides)
    load_config(in_force(config, None))
    return config


def adopt(store: Store, config: Settings | None) -> Config:
    """Check that the store was built with this way of matching, and note the configuration in it.

    Returns it as it was first given, with none of what the store has learned since.
    """
    store.check_format()
    stored = noted(store, "config")
    if config is None:
        if stored is None:
            raise StoreError(f"the store in {store.path} is empty; give a configuration")
        return stored
    config = checked(config)
    if stored is not None and stored.fingerprint() != config.fingerprint():
        if in_force(stored, noted(store, "learned")).fingerprint() != config.fingerprint():
            raise StoreError(
                f"the store in {store.path} was built with other matching settings; "
                "use those, or move it to the new ones with `onefold rebuild`"
            )
        config = config.with_matching(stored)
    if stored is None or (stored.repair, stored.golden) != (config.repair, config.golden):
        note(store, "config", config)
    return config
