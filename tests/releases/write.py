"""Writes what a user of a release would have stored, and what that release then says it holds.

Run it with the release's own code:  python write.py FOLDER
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from onefold import Delete, Judge, Resolver, Upsert, load_config

WEIGHTED = """
[fields.name]
kind = "person"
columns = ["given_name", "surname"]
weight = 3
[fields.born]
kind = "date"
weight = 2
[fields.email]
kind = "email"
[fields.phone]
kind = "phone"
[[match.veto]]
fields = ["born"]
below = 0.7
[blocking]
keys = [["email"], ["phone"], ["born"], ["double-metaphone(name)"]]
"""


def history(people):
    rows = list(people(400, seed=7))
    yield from (Upsert(id, fields, "crm", version=5) for id, fields, _ in rows[:300])
    yield from (Upsert(id, fields, "shop") for id, fields, _ in rows[300:])
    yield from (Upsert(id, fields | {"city": "Ely"}, "crm", version=6) for id, fields, _ in rows[:20])
    yield from (Delete(id, "crm", version=9) for id, _, _ in rows[20:30])
    first = {}
    twice = [(first[entity], id) for id, _, entity in rows[40:300] if first.setdefault(entity, id) != id]
    yield Judge((f"crm:{twice[0][0]}", f"crm:{twice[0][1]}"), "different")
    yield Judge(("crm:31", "shop:301"), "same")
    yield Judge(("crm:32", "crm:not-yet"), "same")


def write(folder, people):
    folder.mkdir(parents=True, exist_ok=True)
    for command in (
        ["generate", "400", "--seed", "7", "-o", "people.csv"],
        ["init", "people.csv", "-o", "learned.toml"],
    ):
        subprocess.run([sys.executable, "-m", "onefold", *command], cwd=folder, check=True)
    (folder / "people.csv").unlink()
    (folder / "weighted.toml").write_text(WEIGHTED)
    for name in ("learned", "weighted"):
        with Resolver(load_config(folder / f"{name}.toml"), folder / name) as resolver:
            merged = [id for outcome in resolver.apply(history(people)) for id, _ in outcome.merged]
            held = {
                "records": {
                    record: [entry.version, entry.fields] for record, entry in resolver.ledger.entries()
                },
                "judgements": [[*judge.records, judge.verdict] for judge in resolver.judgements()],
                "memberships": dict(resolver.memberships()),
                "redirects": {id: resolver.entity(id).id for id in merged if resolver.entity(id)},
            }
        (folder / name / "held.json").write_text(json.dumps(held))
        for log in (folder / name).glob("LOG*"):
            log.unlink()
        shutil.make_archive(folder / name, "gztar", folder / name)
        shutil.rmtree(folder / name)


if __name__ == "__main__":
    from stream.people import people  # noqa: TID251 (where format 1 had it)

    write(Path(sys.argv[1]), people)
