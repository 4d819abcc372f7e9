import random

import pytest

from onefold.clustering.storage import table
from onefold.clustering.storage.store import Store
from onefold.clustering.storage.tables import Tables


def test_a_table_behaves_as_a_dict_with_commits(monkeypatch, tmp_path):
    monkeypatch.setattr(table, "CACHED_ROWS", 4)
    rng, committed, current = random.Random(0), {}, {}
    with Store(tmp_path) as store:
        rows = store.table(Tables.RECORDS, str, int)
        store.table(Tables.REDIRECTS, str, int).put("a", -1)
        for step in range(3_000):
            key, action = "".join(rng.choices("abé", k=rng.randint(1, 3))), rng.random()
            if action < 0.4:
                rows.put(key, step)
                current[key] = step
            elif action < 0.6:
                rows.remove(key)
                current.pop(key, None)
            elif action < 0.65:
                store.commit()
                committed = dict(current)
            elif action < 0.68:
                store.forget()
                current = dict(committed)
            elif action < 0.8:
                rows.prefetch([key, "a", "b"])
                store.trim()
            assert rows.find(key) == current.get(key)
            assert list(rows.scan(key[0], start=key)) == sorted(
                (k, v) for k, v in current.items() if k[0] == key[0] and k >= key
            )


def test_a_scan_of_a_corrupt_file_fails_instead_of_ending_early(tmp_path):
    with Store(tmp_path) as store:
        rows = store.table(Tables.RECORDS, int, bytes)
        for key in range(5_000):
            rows.put(key, random.Random(key).randbytes(100))
        store.commit()
    (file,) = tmp_path.glob("*.sst")
    content = bytearray(file.read_bytes())
    content[100_000:100_100] = bytes(100)
    file.write_bytes(content)
    with Store(tmp_path) as store, pytest.raises(Exception, match="Corruption"):
        list(store.table(Tables.RECORDS, int, bytes).scan())
