"""Which cluster gets which id."""

from base64 import b32encode
from collections.abc import Mapping
from hashlib import blake2b


def new_id(occasion: str, smallest_member: str) -> str:
    """An id that no other increment can make. The letter in front keeps spreadsheets from seeing a number."""
    digest = blake2b(f"{occasion} {smallest_member}".encode(), digest_size=10).digest()
    return "e" + b32encode(digest).decode().lower()


def inherit(
    overlaps: Mapping[tuple[str, str], int], born: Mapping[str, int]
) -> tuple[dict[str, str], dict[str, str]]:
    """Pair old ids with new clusters, given how many records went from each id to each cluster.

    An id can only go to a cluster that holds its largest part. Rival ids are ranked by overlap, then age,
    then name. Returns the id that each cluster inherits, and the cluster that each loser leads to.
    """
    largest: dict[str, int] = {}
    heirs: dict[str, str] = {}
    losers: dict[str, str] = {}
    placed = set()
    for id, cluster in sorted(overlaps, key=lambda p: (-overlaps[p], born[p[0]], p[0], p[0] != p[1], p[1])):
        if id in placed or overlaps[id, cluster] < largest.setdefault(id, overlaps[id, cluster]):
            continue
        if cluster in heirs:
            losers.setdefault(id, cluster)
        else:
            heirs[cluster] = id
            placed.add(id)
            losers.pop(id, None)
    return heirs, losers
