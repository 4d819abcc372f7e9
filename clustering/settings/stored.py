"""The configuration that a store was built with."""

import msgspec
from msgspec.structs import replace

from onefold.clustering.config.schema import Config, Kafka
from onefold.clustering.errors import StoreError
from onefold.clustering.settings.load import load_config
from onefold.clustering.settings.upgrade import upgraded
from onefold.clustering.storage.store import Store


def stored_config(store: Store) -> Config | None:
    noted = store.notes.find("config")
    return None if noted is None else msgspec.convert(upgraded(msgspec.json.decode(noted)), Config)


def adopt(store: Store, config: Config | None) -> Config:
    """Check that the store was built with this way of matching, and note the configuration in it."""
    store.check_format()
    stored = stored_config(store)
    if config is None:
        if stored is None:
            raise StoreError(f"the store in {store.path} is empty; give a configuration")
        return stored
    config = load_config(config)
    if stored is not None and stored.fingerprint() != config.fingerprint():
        raise StoreError(
            f"the store in {store.path} was built with other matching settings; "
            "use those, or move it to the new ones with `onefold rebuild`"
        )
    if stored is None or (stored.repair, stored.golden) != (config.repair, config.golden):
        store.notes.put("config", msgspec.json.encode(replace(config, kafka=Kafka())).decode())
    return config
