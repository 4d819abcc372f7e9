"""Hospital patients: families share homes and policies, with twins, juniors and unnamed newborns."""

from collections import namedtuple
from dataclasses import dataclass, replace
from datetime import date

from benchmarks.invented.addresses import (
    OHIO_TOWNS,
    Town,
    new_phone,
    new_street,
    written_phone,
    written_street,
)
from benchmarks.invented.households import FirstNames, birth_date
from benchmarks.invented.names import adult_name, child_name, surname, vary_name
from benchmarks.invented.randomness import TODAY
from benchmarks.invented.typos import mistaken_date, swap_digits

# Each payer, and how its member numbers begin.
PAYERS = {
    "Anthem BCBS": "YRP", "Aetna": "W", "UnitedHealthcare": "9", "Cigna": "U", "CareSource": "10",
    "Self Pay": "",
}  # fmt: skip
BIRTH_ORDER = {"A": 1, "B": 2, "": ""}
DEPARTMENTS = ("ED", "LAB", "RAD", "OP CLINIC")

# Only children have a mother, and only twins a letter in `twin`.
Person = namedtuple("Person", "first initial last suffix sex born mother twin")


@dataclass
class Registration:
    """What a patient's rows may disagree on."""

    first: str
    last: str
    born: date
    street: str
    town: Town
    phone: str
    payer: str
    member_number: str
    initial: str = ""
    day: date = TODAY


def entities(dice):
    doctors = [f"{surname(dice)}, {dice.faker.first_name()} MD" for _ in range(28)]
    for _ in range(1150):
        family_name, street, town = surname(dice), new_street(dice), dice.choice(OHIO_TOWNS)
        home_phone, payer, policy = new_phone(dice), dice.choice(list(PAYERS)), dice.digits(8)
        doctor = dice.choice(doctors)
        for position, person in enumerate(household(dice, family_name), 1):
            number = member_number(dice, payer, policy, position)
            phone = home_phone if person.mother or dice.chance(0.55) else new_phone(dice)
            actual = Registration(person.first, person.last, person.born, street, town, phone, payer, number)
            newborn = (TODAY - person.born).days < 365 and dice.chance(0.6)
            rows = []
            for duplicate in dice.entries(0.4 if newborn else 0.12):
                entry = register(dice, person, actual, newborn, duplicate)
                rows.append(row(dice, person, entry, newborn, doctor, doctors))
            yield rows


def household(dice, family_name):
    people, first_names = [], FirstNames()

    def add(sex, born, last=family_name, first="", suffix="", mother=None, twin=""):
        first = first or first_names.new(child_name if born.year > 2006 else adult_name, dice, sex)
        people.append(Person(first, dice.letters(1), last, suffix, sex, born, mother, twin))
        return people[-1]

    kind = dice.weighted({"single": 46, "couple": 20, "family": 34})
    if kind == "single":
        add(dice.choice("MF"), birth_date(dice, 19, 92))
        return people
    age = dice.randint(30, 43) if kind == "family" else dice.randint(27, 85)
    woman = add("F", birth_date(dice, age, age + 1), family_name if dice.chance(0.75) else surname(dice))
    man = add("M", birth_date(dice, age - 2, age + 5)) if kind == "couple" or dice.chance(0.6) else None
    if kind == "couple":
        return people
    children = min(dice.randint(1, 3), (age - 25) // 2)
    for index, child_age in enumerate(dice.sample(range(0, age - 26, 2), children)):
        born, sex = birth_date(dice, child_age + 0.02, child_age + 0.9), dice.choice("MF")
        if dice.chance(0.11):
            add(sex, born, mother=woman, twin="A")
            add(sex if dice.chance(0.65) else dice.choice("MF"), born, mother=woman, twin="B")
        elif man and sex == "M" and index == 0 and dice.chance(0.12):
            add(sex, born, first=man.first, suffix=dice.maybe("Jr", 0.7), mother=woman)
        else:
            add(sex, born, mother=woman)
    return people


def member_number(dice, payer, policy, position):
    """Anthem gives a family one number, Aetna and Cigna add a suffix to it, and the rest number people."""
    personal = dice.digits(8)
    by_policy = {"Anthem BCBS": policy, "Aetna": f"{policy}-{position:02}", "Cigna": f"{policy}{position:02}"}
    return PAYERS[payer] and PAYERS[payer] + by_policy.get(payer, personal)


def register(dice, person, actual, newborn, duplicate):
    """The details taken down on one visit."""
    initial, day = dice.maybe(person.initial, 0.55), dice.day_since(max(person.born, date(2014, 1, 1)))
    if newborn and not duplicate:
        placeholder = f"Baby {'Boy' if person.sex == 'M' else 'Girl'} {person.twin}".strip()
        return replace(actual, first=placeholder, member_number="", day=person.born)
    entry = replace(actual, initial=initial, day=day)
    if not duplicate:
        return entry

    entry.first, entry.last = vary_name(dice, entry.first, entry.last)
    change = dice.weighted({"none": 58, "moved": 16, "birth date": 7, "payer": 9, "married": 5, "phone": 5})
    if change == "moved" and not newborn:
        entry.street, entry.town = new_street(dice), dice.choice(OHIO_TOWNS)
    elif change == "birth date" and not person.mother:
        entry.born = mistaken_date(entry.born)
    elif change == "payer":
        entry.payer = dice.choice(list(PAYERS))
        if entry.payer != actual.payer:
            entry.member_number = PAYERS[entry.payer] and PAYERS[entry.payer] + dice.digits(8)
    elif change == "married" and person.sex == "F" and not person.mother:
        entry.last = dice.choice([surname(dice), f"{entry.last}-{surname(dice)}"])
    elif change == "phone":
        entry.phone = new_phone(dice)
    if dice.chance(0.05):
        entry.member_number = swap_digits(dice, entry.member_number)
    if dice.chance(0.3):
        entry.member_number = entry.member_number.replace("-", "")
    return entry


def row(dice, person, entry, newborn, doctor, doctors):
    case = str.upper if dice.chance(0.22) else str
    mother = person.mother
    guardian = mother and dice.choice(
        [f"{mother.first} {mother.last}"] * 2 + [f"{mother.last}, {mother.first}"]
    )
    return {
        "MRN": dice.unique("record number", lambda: f"{dice.randint(200000, 4999999):08}"),
        "PAT_LAST_NAME": case(entry.last),
        "PAT_FIRST_NAME": case(entry.first),
        "PAT_MI": entry.initial,
        "SUFFIX": person.suffix,
        "BIRTH_DT": written_date(dice, entry.born) if mother or dice.chance(0.985) else "",
        "SEX": person.sex if dice.chance(0.98) else "U",
        "BIRTH_ORDER": BIRTH_ORDER[person.twin] if newborn or dice.chance(0.4) else "",
        "ADDR_LINE_1": dice.maybe(case(written_street(dice, entry.street)), 0.97),
        "CITY": case(entry.town.name),
        "ST": "OH",
        "ZIP": entry.town.zip_code,
        "HOME_PHONE": phone_cell(dice, entry.phone, newborn),
        "GUARDIAN_NAME": case(guardian) if mother and (newborn or dice.chance(0.92)) else "",
        "PAYOR": entry.payer,
        "INS_MEMBER_NO": dice.maybe(entry.member_number, 0.84),
        "PCP": dice.maybe(doctor if dice.chance(0.7) else dice.choice(doctors), 0.75),
        "REG_DTTM": dice.time_on(entry.day),
        "REG_DEPT": "L&D" if entry.first.startswith("Baby ") else dice.choice(DEPARTMENTS),
        "PAT_STATUS": dice.weighted({"Active": 90, "Inactive": 10}),
        "ACCT_BAL": f"{dice.expovariate(1 / 400) if dice.chance(0.4) else 0:.2f}",
    }


def written_date(dice, day):
    return day.strftime("%m/%d/%Y" if dice.chance(0.12) else "%Y-%m-%d")


def phone_cell(dice, phone, newborn):
    written = written_phone(dice, phone)
    return written if newborn else dice.maybe(written, 0.9)
