"""The rows of a file of people, in constant memory.

Records are laid out in slots, a page at a time, with each person's records on one page. The file visits
the slots in a shuffled order, and makes each row's person anew from the slot's number.
"""

from collections.abc import Iterator
from random import Random

from onefold.clustering.errors import InputError
from onefold.clustering.evaluation.people.dice import Dice
from onefold.clustering.evaluation.people.noise import change_life, miscopy, write_down
from onefold.clustering.evaluation.people.person import person

FIELDS = ("given_name", "surname", "born", "sex", "email", "phone", "address", "city", "postcode")

_PAGE = 10_000


def people(count: int, seed: int = 0, duplicates: float = 0.4) -> Iterator[tuple[str, dict[str, str], str]]:
    """`count` rows of id, fields and true entity, of which the share `duplicates` repeat a person."""
    if count < 0:
        raise InputError(f"the number of rows must be 0 or more, not {count}")
    if not 0 <= duplicates < 1:
        raise InputError(f"the share of duplicates must be at least 0 and below 1, not {duplicates}")
    return _rows(count, seed, duplicates)


def _rows(count: int, seed: int, duplicates: float) -> Iterator[tuple[str, dict[str, str], str]]:
    random = Random(f"{seed} layout")
    noise = Dice(Random(f"{seed} noise").random)
    whole_pages, rest = divmod(count, _PAGE)
    whole, last = _owners(_PAGE, duplicates, random), _owners(rest, duplicates, random)
    for row, slot in enumerate(_shuffled(count, random), start=1):
        page, place = divmod(slot, _PAGE)
        number = page * _PAGE + (whole if page < whole_pages else last)[place]
        fields = person(seed, number)
        if number != slot:
            change_life(fields, noise)
            miscopy(fields, noise)
        write_down(fields, noise)
        yield str(row), fields, f"p{number}"


def _owners(slots: int, duplicates: float, random: Random) -> list[int]:
    """Whose record each slot of a page holds: everyone's original, then the repeats, which favour a few."""
    if not slots:
        return []
    originals = range(max(1, slots - round(slots * duplicates)))
    weights = [random.lognormvariate(0, 0.8) for _ in originals]
    return [*originals, *random.choices(originals, weights, k=slots - len(originals))]


def _shuffled(count: int, random: Random) -> Iterator[int]:
    """Each number below `count` once. Every round is a bijection on numbers of so many bits."""
    bits = count.bit_length()
    mask, shift = (1 << bits) - 1, bits // 2 + 1
    rounds = [(random.getrandbits(bits) | 1, random.getrandbits(bits)) for _ in range(4)]
    for number in range(1 << bits):
        for factor, offset in rounds:
            number = (number * factor + offset) & mask
            number ^= number >> shift
        if number < count:
            yield number
