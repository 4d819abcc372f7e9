"""Takes steps through the block index, in order, and pairs each new profile with those that it meets."""

from typing import NamedTuple

from onefold.clustering.blocking.index import Index, descend, find_or_open, members_of, post, unpost
from onefold.clustering.blocking.keys import Key, Keying, find_keys, key_of_part
from onefold.clustering.kernels.arena import allocate, has_words, release
from onefold.clustering.kernels.arrays import Array, Int32, Int64, Row, Text, prefetch, row
from onefold.clustering.kernels.basics import append, equal
from onefold.clustering.kernels.keyed import COUNT, add, fetch_bucket, fetch_row, find, has_room, remove
from onefold.clustering.kernels.marking import entry, kernel
from onefold.clustering.values.packing import SOURCES, Pair, items_at, rest_of, text_of

# What a step can do to a key's block, of which Python must then be told.
MENDED, OVERFLOWED, WATCHED = range(3)
_UNITS_IN_A_WORD = 4


@row
class Arrival(Row):
    """A step, as the index sees it."""

    step: Int64
    retired: Int64  # a profile that it holds and is to drop, or 0
    start: Int64  # of the new profile, in the batch's units
    end: Int64  # the same, if there is none
    number: Int64  # of the new profile
    vertex: Int64
    is_held: Int64  # or another shard holds it, and this one only compares it
    # Filled in by `meet`:
    left_start: Int64  # the stretch that the retired profile has left, which earlier pairs may still need
    left_words: Int64


@row
class Note(Row):
    kind: Int64
    key: Int64
    rule: Int64


class Meeting(NamedTuple):
    """Room for what `meet` works with and finds."""

    keys: Array[Key]  # for those of two records
    path: Array[Int32]
    notes: Array[Note]
    pairs: Array[Pair]
    ends: Array[Int64]  # of each arrival's pairs
    divided: Array[Int64]  # how many blocks each rule has over the limit; a part of the index


@entry
def meet(
    index: Index, keying: Keying, meeting: Meeting, units: Text, arrivals: Array[Arrival], compares: bool
) -> tuple[int, int]:
    """Returns how many arrivals it took, and how many notes the last one left.

    It stops after one that leaves notes, and before one for which an array may have no room.
    """
    pairs, half, most = 0, len(meeting.keys) // 2, min(len(arrivals), len(meeting.ends))
    for done in range(most):
        arrival, old, new = arrivals[done], 0, 0
        retired = find(index.profiles, arrival.retired) if arrival.retired else 0
        if retired:
            old = find_keys(keying, index.units, index.profiles.rows[retired].start, meeting.keys[half:])
        if arrival.end > arrival.start:
            new = find_keys(keying, units, arrival.start, meeting.keys)
        _fetch_blocks(index, meeting.keys[:new])
        largest = min(index.limit, index.profiles.buckets[COUNT])
        if not _has_room(index, arrival, old + new, largest, len(meeting.path)):
            return done, 0
        if compares and pairs + new * largest > len(meeting.pairs):
            return done, -new * largest if not done else 0
        notes = _retire(index, keying, meeting, arrival, retired, meeting.keys[half : half + old])
        profile = _hold(index, units, arrival) if arrival.is_held else 0
        for key in meeting.keys[:new]:
            root = find_or_open(index, key.key, 0) if profile else find(index.blocks, key.key)
            if profile:
                block, depth = descend(index, keying, root, profile)
            else:
                block, depth = _probe(index, keying, root, units, arrival), 0
            if compares:
                pairs = _pair_up(index, block, units, arrival, meeting.pairs, pairs)
            if profile:
                post(index, keying, block, depth, profile)
            if profile and index.blocks.rows[root].count == index.limit + 1:
                meeting.divided[key.rule] += 1
                notes = _note(meeting, notes, OVERFLOWED, key)
            elif index.blocks.rows[root].is_watched:
                notes = _note(meeting, notes, WATCHED, key)
        meeting.ends[done] = pairs
        if notes:
            return done + 1, notes
    return most, 0


@entry
def release_retired(index: Index, arrivals: Array[Arrival]) -> None:
    """Call it once their pairs are scored."""
    for arrival in arrivals:
        release(index.texts, arrival.left_start // _UNITS_IN_A_WORD, arrival.left_words)


@kernel
def _fetch_blocks(index: Index, keys: Array[Key]) -> None:
    for key in keys:
        fetch_bucket(index.blocks, key.key)
    for key in keys:
        fetch_row(index.blocks, key.key)
    for key in keys:
        prefetch(index.lists, index.blocks.rows[find(index.blocks, key.key)].start)


@kernel
def _has_room(index: Index, arrival: Arrival, keys: int, largest: int, deepest: int) -> bool:
    """For the worst case, in which each key's block is divided at every depth."""
    for_profile = has_room(index.profiles, 1) & has_words(index.texts, arrival.end - arrival.start)
    for_blocks = has_room(index.blocks, keys * (largest + deepest + 2))
    return for_profile & for_blocks & has_words(index.lists, keys * 8 * (largest + 8))


@kernel
def _note(meeting: Meeting, count: int, kind: int, key: Key) -> int:
    note = meeting.notes[count]
    note.kind, note.key, note.rule = kind, key.key, key.rule
    return count + 1


@kernel
def _retire(
    index: Index, keying: Keying, meeting: Meeting, arrival: Arrival, profile: int, keys: Array[Key]
) -> int:
    """Returns how many notes it made."""
    notes = 0
    for key in keys:
        if unpost(index, keying, key.key, profile, meeting.path):
            meeting.divided[key.rule] -= 1
            notes = _note(meeting, notes, MENDED, key)
    if profile:
        arrival.left_start, arrival.left_words = (
            index.profiles.rows[profile].start,
            index.profiles.rows[profile].words,
        )
        remove(index.profiles, profile)
    return notes


@kernel
def _hold(index: Index, units: Text, arrival: Arrival) -> int:
    profile = add(index.profiles, arrival.number)
    held = index.profiles.rows[profile]
    held.words = (arrival.end - arrival.start + _UNITS_IN_A_WORD - 1) // _UNITS_IN_A_WORD
    held.start = _UNITS_IN_A_WORD * allocate(index.texts, held.words)
    held.vertex, held.met_by = arrival.vertex, 0
    append(index.units, held.start, units[arrival.start : arrival.end])
    return profile


@kernel
def _probe(index: Index, keying: Keying, block: int, units: Text, arrival: Arrival) -> int:
    """The whole block that a profile would be in, or 0."""
    depth, rows = 0, index.blocks.rows
    while rows[block].count > index.limit:
        key = key_of_part(keying, units, arrival.start, arrival.number, rows[block].key, depth)
        block, depth = find(index.blocks, key), depth + 1
    return block


@kernel
def _pair_up(index: Index, block: int, units: Text, arrival: Arrival, pairs: Array[Pair], count: int) -> int:
    sources = items_at(units, arrival.start, SOURCES)
    for member in members_of(index, block):
        prefetch(index.profiles.rows, member)
    for member in members_of(index, block):
        held = index.profiles.rows[member]
        if held.met_by != arrival.step:
            held.met_by = arrival.step
            if not (len(sources) and _share_an_item(sources, items_at(index.units, held.start, SOURCES))):
                pair = pairs[count]
                pair.left, pair.right, pair.profile, pair.vertex = (
                    arrival.start,
                    held.start,
                    held.key,
                    held.vertex,
                )
                count += 1
    return count


@kernel
def _share_an_item(ours: Text, theirs: Text) -> bool:
    while len(ours):
        others = theirs
        while len(others):
            if equal(text_of(ours), text_of(others)):
                return True
            others = rest_of(others)
        ours = rest_of(ours)
    return False
