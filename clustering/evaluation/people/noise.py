"""How a record comes to differ from its person: life's changes, slips, other formats and gaps."""

from onefold.clustering.evaluation.people.dice import Dice
from onefold.clustering.evaluation.people.names import CULTURES, NICKNAMES
from onefold.clustering.evaluation.people.person import draw_email, unaccented
from onefold.clustering.evaluation.people.places import draw_home, draw_mobile

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "1234567890")
_NEXT_KEY = {key: near for row in _KEYBOARD for key, near in zip(row, row[1:] + row[-2], strict=True)}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_SHORT_WAYS = {"Road": "Rd", "Street": "St", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Close": "Cl"}
_TYPOS = {
    "given_name": 0.1, "surname": 0.12, "email": 0.04, "phone": 0.04, "address": 0.1, "city": 0.04,
    "postcode": 0.04,
}  # fmt: skip
# How often each field is missing, and what may then stand in for it.
_GAPS = {
    "given_name": (0.01, "Unknown"),
    "surname": (0.005, "Unknown"),
    "born": (0.08, "1900-01-01"),
    "sex": (0.08, "U"),
    "email": (0.2, "none@example.com"),
    "phone": (0.18, "00000000000"),
    "address": (0.06, "N/A"),
    "city": (0.03, "unknown"),
    "postcode": (0.07, "N/A"),
}


def change_life(fields: dict[str, str], dice: Dice) -> None:
    """Another home, surname, email or phone."""
    if dice.random() < 0.12:
        fields["address"], fields["city"], fields["postcode"], landline = draw_home(dice)
        if not fields["phone"].startswith("07"):
            fields["phone"] = landline
    if dice.random() < (0.06 if fields["sex"] == "F" else 0.005):
        taken = dice.pick(CULTURES).surnames.draw(dice)
        fields["surname"] = f"{fields['surname']}-{taken}" if dice.random() < 0.25 else taken
    if dice.random() < 0.15:
        fields["email"] = draw_email(dice, fields["given_name"], fields["surname"], fields["born"])
    if dice.random() < 0.08:
        fields["phone"] = draw_mobile(dice)


def miscopy(fields: dict[str, str], dice: Dice) -> None:
    """Nicknames, initials, lost accents, swapped names and typos."""
    given_name, surname = fields["given_name"], fields["surname"]
    if given_name in NICKNAMES and dice.random() < 0.25:
        given_name = dice.pick(NICKNAMES[given_name])
    elif dice.random() < 0.06:
        given_name = given_name[0] + dice.pick(("", "."))
    if dice.random() < 0.4:
        given_name, surname = unaccented(given_name), unaccented(surname)
    if dice.random() < 0.03:
        given_name, surname = surname, given_name
    fields["given_name"], fields["surname"] = given_name, surname
    if dice.random() < 0.05:
        fields["born"] = _misdated(fields["born"], dice)
    for name, rate in _TYPOS.items():
        if dice.random() < rate:
            # An email's domain is spared, so that it stays a reserved one.
            text, at, domain = fields[name].partition("@")
            fields[name] = _mistyped(text, dice) + at + domain


def write_down(fields: dict[str, str], dice: Dice) -> None:
    """The formats and gaps that any record may have."""
    if dice.random() < 0.25:
        year, month, day = fields["born"].split("-")
        named = f"{int(day)} {_MONTHS[int(month) - 1]} {year}"
        fields["born"] = dice.pick((f"{day}/{month}/{year}", f"{day}.{month}.{year}", named))
    if dice.random() < 0.4:
        code, _, local = fields["phone"].partition(" ")
        fields["phone"] = dice.pick((code + local, f"+44 {code[1:]} {local}", f"({code}) {local}"))
    if dice.random() < 0.25:
        street, _, way = fields["address"].rpartition(" ")
        fields["address"] = f"{street} {_SHORT_WAYS.get(way, way)}".lstrip()
    if dice.random() < 0.1:
        fields["postcode"] = fields["postcode"].replace(" ", "")
    if dice.random() < 0.05:
        for name in ("given_name", "surname", "address", "city"):
            fields[name] = fields[name].upper()
    for name, (rate, placeholder) in _GAPS.items():
        if dice.random() < rate:
            fields[name] = placeholder if dice.random() < 0.1 else ""


def _mistyped(text: str, dice: Dice) -> str:
    if len(text) < 3:
        return text
    at = 1 + dice.below(len(text) - 1)
    before, key, after = text[:at], text[at], text[at + 1 :]
    slips = (after, key + key + after, _NEXT_KEY.get(key, key) + after, after[:1] + key + after[1:])
    return before + dice.pick(slips)


def _misdated(born: str, dice: Dice) -> str:
    year, month, day = born.split("-")
    if int(day) <= 12 and dice.random() < 0.5:
        return f"{year}-{day}-{month}"
    if dice.random() < 0.5:
        return f"{int(year) + dice.pick((-10, -1, 1))}-{month}-{day}"
    return f"{year}-{month}-{1 + dice.below(28):02}"
