"""Every table of a store. A rebuild copies, a changelog holds and `check` allows just what is listed here."""

from enum import Enum
from typing import Literal, NamedTuple, TypeAlias

# "ledger", "match" and "repair" are the engine's state, which a rebuild gathers from the shards. "waiting"
# also outlasts a rebuild, and "shards" follows from how that state is parted. "task" is one task's own.
# "local" is never logged: it is derived, or per disk.
Owner: TypeAlias = Literal["ledger", "match", "repair", "waiting", "shards", "task", "local"]


class TableInfo(NamedTuple):
    prefix: bytes  # of its keys
    owner: Owner


class Tables(TableInfo, Enum):
    # Format 1 also used b, g, t and u.
    COUNTS = b"#", "task"
    NOTES = b"!", "task"

    RECORDS = b"r", "ledger"
    COPIES = b"d", "ledger"
    JUDGEMENTS = b"j", "ledger"
    DECISIONS = b"D", "ledger"
    DECIDED_PAIRS = b"P", "ledger"
    CLAIMS = b"C", "ledger"
    SOURCES = b"S", "ledger"

    PROFILES = b"p", "match"
    SHARED_VALUES = b"s", "match"
    RECENT_MEMBERS = b"n", "match"
    OVERFLOWING = b"o", "local"

    VERTICES = b"v", "repair"
    MORE_COPIES = b"m", "repair"
    CLUSTERS = b"c", "repair"
    DEFERRED = b"q", "repair"
    REDIRECTS = b"x", "repair"
    JOINS = b"y", "repair"

    WAITING_QUERIES = b"w", "waiting"
    KNOWN_KEYS = b"a", "task"
    GROUP_MEMBERS = b"e", "shards"
    LAST_VERTICES = b"l", "shards"
    OPEN_QUERIES = b"f", "task"
    RECORD_COPIES = b"h", "shards"
    PENDING = b"z", "task"  # only in format 1
    TAKEN_EARLY = b"E", "task"
    REPUBLISHING = b"R", "task"
    TOPIC_IDENTITIES = b"I", "task"
    EARLY_PIECES = b"k", "task"
    ROW_PIECES = b"+", "task"
    SPENT = b"M", "task"
    OPEN_RUNS = b"U", "task"
    CHECKPOINT = b"@", "local"

    SCRATCH = b"~", "local"  # of a temporary store


def tables_of(*owners: Owner) -> list[Tables]:
    return [table for table in Tables if table.owner in owners]
