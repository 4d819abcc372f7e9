"""The block index, with the recursive groups of Li, Bao and Shi (2007), 1.3.2.

A block over the limit is divided by another field, and so on down. So no block is ever over the limit, and
none loses a member. A block is divided exactly while it is over the limit: the index is a pure function of
the live profiles.
"""

from typing import NamedTuple

from onefold.clustering.blocking.keys import Keying, key_of_part
from onefold.clustering.kernels.arena import Arena, allocate, release, resize
from onefold.clustering.kernels.arrays import Array, Flag, Int32, Int64, Row, Text, row
from onefold.clustering.kernels.basics import hash_of, mixed
from onefold.clustering.kernels.keyed import USED, Keyed, add, find, remove
from onefold.clustering.kernels.marking import entry, kernel


@row
class Held(Row):
    """A profile, by its number."""

    key: Int64
    vertex: Int64
    start: Int64  # in `Index.units`
    met_by: Int64  # the last step that took it as a candidate
    words: Int32  # that it takes in the arena
    next: Int32


@row
class Block(Row):
    key: Int64
    next: Int32
    count: Int32  # of its members, those of its parts included
    start: Int32  # the word at which its postings start; while it is divided, the slot of its first part
    before: Int32  # the parts on either side of it
    after: Int32
    is_watched: Flag  # Python must see each record that has this key


class Index(NamedTuple):
    profiles: Keyed[Held]
    texts: Arena
    units: Text  # the same memory
    blocks: Keyed[Block]
    lists: Arena
    postings: Array[Int32]  # the same memory: the slots of profiles
    limit: int


@kernel
def members_of(index: Index, block: int) -> Array[Int32]:
    """Of one that is not divided."""
    start = 2 * index.blocks.rows[block].start
    return index.postings[start : start + index.blocks.rows[block].count]


@kernel
def _words_for(count: int) -> int:
    return (count + 1) // 2


@kernel
def _key_below(index: Index, keying: Keying, block: int, depth: int, profile: int) -> int:
    held = index.profiles.rows[profile]
    return key_of_part(keying, index.units, held.start, held.key, index.blocks.rows[block].key, depth)


@kernel
def find_or_open(index: Index, key: int, parent: int) -> int:
    rows, block = index.blocks.rows, find(index.blocks, key)
    if not block:
        block = add(index.blocks, key)
        opened = rows[block]
        opened.count = opened.start = opened.before = opened.after = 0
        opened.is_watched = False
        if parent:
            opened.after = rows[parent].start
            rows[opened.after].before = rows[parent].start = block
    return block


@kernel
def _close(index: Index, block: int, parent: int) -> None:
    rows = index.blocks.rows
    if parent:
        before, after = rows[block].before, rows[block].after
        rows[after].before = before
        if before:
            rows[before].after = after
        else:
            rows[parent].start = after
    remove(index.blocks, block)


@kernel
def _append(index: Index, block: int, profile: int) -> None:
    whole = index.blocks.rows[block]
    whole.start = resize(index.lists, whole.start, _words_for(whole.count), _words_for(whole.count + 1))
    index.postings[2 * whole.start + whole.count] = profile
    whole.count += 1


@kernel
def descend(index: Index, keying: Keying, block: int, profile: int) -> tuple[int, int]:
    """Counts a new profile into the divided blocks on its way. Returns the whole one that it belongs in, with
    the depth of that."""
    depth = 0
    while index.blocks.rows[block].count > index.limit:
        index.blocks.rows[block].count += 1
        block = find_or_open(index, _key_below(index, keying, block, depth, profile), block)
        depth += 1
    return block, depth


@kernel
def post(index: Index, keying: Keying, block: int, depth: int, profile: int) -> None:
    """Adds a profile to the block that `descend` gave, and divides that if it is then over the limit."""
    rows = index.blocks.rows
    _append(index, block, profile)
    while rows[block].count > index.limit:
        members, start, part = members_of(index, block), rows[block].start, 0
        rows[block].start = 0
        for member in members:
            part = find_or_open(index, _key_below(index, keying, block, depth, member), block)
            _append(index, part, member)
        release(index.lists, start, _words_for(len(members)))
        block, depth = part, depth + 1  # a part is over the limit only if it got them all


@kernel
def unpost(index: Index, keying: Keying, key: int, profile: int, path: Array[Int32]) -> bool:
    """Returns whether the key's block is now whole again. `path` is scratch."""
    rows, depth = index.blocks.rows, 0
    block = find(index.blocks, key)
    while rows[block].count > index.limit:
        rows[block].count -= 1
        path[depth] = block
        block = find(index.blocks, _key_below(index, keying, block, depth, profile))
        depth += 1
    members, whole = members_of(index, block), rows[block]
    for at in range(len(members)):
        if members[at] == profile:
            members[at] = members[len(members) - 1]
    whole.count -= 1
    whole.start = resize(index.lists, whole.start, _words_for(len(members)), _words_for(whole.count))
    if not whole.count:
        _close(index, block, path[depth - 1] if depth else 0)
    for level in range(depth - 1, -1, -1):
        if rows[path[level]].count == index.limit:
            _gather(index, path[level])
    return depth > 0 and rows[path[0]].count == index.limit


@kernel
def _gather(index: Index, block: int) -> None:
    """Undoes the division of a block whose parts are all whole."""
    rows = index.blocks.rows
    start = allocate(index.lists, _words_for(rows[block].count))
    end = 2 * start
    while rows[block].start:
        part = rows[block].start
        for member in members_of(index, part):
            index.postings[end] = member
            end += 1
        release(index.lists, rows[part].start, _words_for(rows[part].count))
        _close(index, part, block)
    rows[block].start, rows[block].is_watched = start, False


@entry
def slots_under(index: Index, key: int, most: int) -> list[int]:
    """Those of the profiles in a key's block, or in all its parts."""
    found, blocks = [0], [find(index.blocks, key)]
    while len(blocks) and len(found) <= most:
        block = blocks.pop()
        if index.blocks.rows[block].count > index.limit:
            part = index.blocks.rows[block].start
            while part:
                blocks.append(part)
                part = index.blocks.rows[part].after
        else:
            for member in members_of(index, block):
                found.append(member)
    return found[1:]


@entry
def slots_of(index: Index, numbers: Array[Int64]) -> list[int]:
    """0 for a profile that it does not hold."""
    return [find(index.profiles, number) for number in numbers]


@entry
def digest_of(index: Index) -> int:
    digest, profiles = 0, index.profiles.rows
    for slot in range(1, index.profiles.buckets[USED] + 1):
        held = profiles[slot]
        if held.key:
            digest ^= mixed(
                mixed(held.key, held.vertex), hash_of(index.units[held.start : held.start + 4 * held.words])
            )
    for slot in range(1, index.blocks.buckets[USED] + 1):
        block = index.blocks.rows[slot]
        if block.key:
            digest ^= mixed(block.key, -block.count)
            if block.count <= index.limit:
                for member in members_of(index, slot):
                    digest ^= mixed(block.key, profiles[member].key)
    return digest
