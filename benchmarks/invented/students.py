"""School students: siblings share a surname, a home and parents, and twins a birth date and grade too."""

from collections import namedtuple
from datetime import date

from benchmarks.invented.addresses import (
    OHIO_TOWNS,
    new_email,
    new_phone,
    new_street,
    written_phone,
    written_street,
)
from benchmarks.invented.households import FirstNames
from benchmarks.invented.names import adult_name, child_name, surname, vary_name
from benchmarks.invented.typos import mistaken_date, typo

DISTRICT_TOWNS = OHIO_TOWNS[3:6]
# Grade 0 is kindergarten.
GRADES = range(13)

Parent = namedtuple("Parent", "name email phone")
Student = namedtuple("Student", "first middle last sex born grade homeroom street town mother father")


def entities(dice):
    teachers = {grade: [f"{surname(dice)}, {dice.letters(1)}" for _ in range(6)] for grade in GRADES}
    for _ in range(1050):
        for student in siblings(dice, teachers):
            yield [row(dice, student, duplicate) for duplicate in dice.entries(0.07)]


def siblings(dice, teachers):
    family_name = surname(dice) + dice.maybe("-" + dice.faker.last_name(), 0.06)
    street, town, first_names = new_street(dice), dice.choice(DISTRICT_TOWNS), FirstNames()
    mothers_name = first_names.new(adult_name, dice, "F"), family_name if dice.chance(0.7) else surname(dice)
    fathers_name = first_names.new(adult_name, dice, "M"), family_name
    mother, father = new_parent(dice, *mothers_name), new_parent(dice, *fathers_name)
    for grade, born, sex in grades_births_and_sexes(dice):
        first = first_names.new(student_name, dice, sex)
        last = family_name if dice.chance(0.95) else surname(dice)
        middle, homeroom = adult_name(dice, sex), dice.choice(teachers[grade])
        yield Student(first, middle, last, sex, born, grade, homeroom, street, town, mother, father)


def new_parent(dice, first, last):
    return Parent(f"{first} {last}", new_email(dice, first, last), new_phone(dice))


def student_name(dice, sex):
    return child_name(dice, sex) if dice.chance(0.75) else adult_name(dice, sex)


def grades_births_and_sexes(dice):
    """A family's children. All but twins are at least two grades apart."""
    grades = GRADES[1::2] if dice.chance(0.5) else GRADES[::2]
    children = []
    for grade in dice.sample(grades, dice.weighted({1: 42, 2: 37, 3: 16, 4: 5})):
        born = dice.day_since(date(2018 - grade, 9, 1), date(2019 - grade, 8, 31))
        children.append((grade, born, dice.choice("MF")))
    if dice.chance(0.06):
        grade, born, sex = children[0]
        children.append((grade, born, sex if dice.chance(0.65) else dice.choice("MF")))
    return children


def entered_again(dice, student, parent):
    """The student and the parent as a duplicate row has them."""
    first, last = vary_name(dice, student.first, student.last)
    if "-" in student.last and dice.chance(0.5):
        last = student.last.split("-")[0]
    entry = student._replace(first=first, last=last)
    change = dice.weighted({"none": 50, "parent": 25, "moved": 16, "birth date": 9})
    if change == "parent":
        return entry, student.father
    if change == "moved":
        return entry._replace(street=new_street(dice), town=dice.choice(DISTRICT_TOWNS)), student.mother
    if change == "birth date":
        return entry._replace(born=mistaken_date(student.born)), parent
    return entry, parent


def school(student):
    if student.grade < 6:
        # Chosen by the street, so that siblings go to the same one.
        return "Riverside Elementary" if len(student.street) % 2 else "Maple Grove Elementary"
    return "Heritage Middle School" if student.grade < 9 else "Northfield High School"


def row(dice, student, duplicate):
    entry, parent = student, student.father if dice.chance(0.12) else student.mother
    if duplicate:
        entry, parent = entered_again(dice, student, parent)
    born = entry.born
    case = str.upper if dice.chance(0.05) else str
    return {
        "studentNumber": dice.unique("student number", lambda: dice.randint(2400000, 2499999)),
        "lastName": case(entry.last),
        "firstName": case(entry.first),
        "middleName": case(dice.weighted({student.middle: 50, student.middle[0]: 15, "": 35})),
        "gender": student.sex,
        "birthDate": dice.maybe(f"{born.month}/{born.day}/{born.year}" if dice.chance(0.9) else born, 0.99),
        "gradeLevel": student.grade or "KG",
        "schoolName": school(student),
        "homeroom": dice.maybe(student.homeroom, 0.6 if duplicate else 0.95),
        "parentName": parent.name,
        "parentEmail": dice.maybe(typo(dice, parent.email, 0.05 if duplicate else 0), 0.9),
        "parentPhone": dice.maybe(written_phone(dice, parent.phone), 0.95),
        "homeAddress": dice.maybe(written_street(dice, entry.street), 0.98),
        "city": entry.town.name,
        "zip": entry.town.zip_code,
        "enrollStatus": dice.weighted({"Active": 90, "Pre-Registered": 4, "Withdrawn": 6}),
        "entryDate": date(dice.randint(2024 - student.grade, 2024), 8, dice.randint(15, 22)),
        "lunchBalance": f"{dice.gauss(12, 15) if dice.chance(0.7) else 0:.2f}",
        "lastUpdated": dice.time_on(dice.day_since(date(2024, 8, 23))),
    }
