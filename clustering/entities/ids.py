"""Which cluster gets which id."""

from base64 import b32encode
from collections.abc import Mapping
from hashlib import blake2b


def new_id(occasion: str, smallest_member: str) -> str:
    """An id that no other increment can make. The letter in front keeps spreadsheets from seeing a number."""
    digest = blake2b(f"{occasion} {smallest_member}".encode(), digest_size=10).digest()
    return "e" + b32encode(digest).decode().lower()


def inherit(
    overlaps: Mapping[tuple[str, str], int], edited: Mapping[tuple[str, str], int], born: Mapping[str, int]
) -> tuple[dict[str, str], dict[str, str]]:
    """Pair old ids with new clusters, given how many records went from each id to each cluster.

    An id can only go to a cluster that holds its largest part; of equal parts it prefers the one with
    fewer `edited` records. Rival ids are ranked by overlap, then age, then name. Returns the id that each
    cluster inherits, and the cluster that each loser leads to.
    """

    def rank(pair: tuple[str, str]) -> tuple[int, int, str, int, bool, str]:
        id, cluster = pair
        return -overlaps[pair], born[id], id, edited.get(pair, 0), id != cluster, cluster

    largest: dict[str, int] = {}
    heirs: dict[str, str] = {}
    losers: dict[str, str] = {}
    placed = set()
    for id, cluster in sorted(overlaps, key=rank):
        if id in placed or overlaps[id, cluster] < largest.setdefault(id, overlaps[id, cluster]):
            continue
        if cluster in heirs:
            losers.setdefault(id, cluster)
        else:
            heirs[cluster] = id
            placed.add(id)
            losers.pop(id, None)
    return heirs, losers
