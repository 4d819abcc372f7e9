"""A German sports club's members: German headers, umlauts spelt two ways, and one IBAN for a family."""

import re
from collections import namedtuple
from datetime import date, timedelta

from benchmarks.invented.addresses import new_email
from benchmarks.invented.check_digits import german_iban
from benchmarks.invented.households import FirstNames, birth_date
from benchmarks.invented.typos import mistaken_date, typo

Town = namedtuple("Town", "postcode name area_code")
Home = namedtuple("Home", "street town")
# The plan is Einzel (single), Paar (couple) or Familie (family).
Household = namedtuple("Household", "surname home plan phone iban joined")
Member = namedtuple("Member", "first last sex born home child doctor email sport")

COMMON_SURNAMES = """Müller Müller Müller Schmidt Schmitt Schäfer Schröder Krüger Köhler König Jäger Weiß Groß
    Böhm Günther Möller Meyer Maier Häberle Kühn Bäuerle Öztürk Yılmaz Fischer Weber Wagner"""
OLDER_NAMES = {
    "M": """Jürgen Jörg Günter Björn Rüdiger Sören Thomas Michael Andreas Stefan Klaus Hans-Peter Karl-Heinz
        Matthias Wolfgang Uwe Markus Christian Frank Bernd Ralf Dieter Tobias Florian Martin Mehmet""",
    "F": """Bärbel Käthe Dörte Sabine Petra Monika Susanne Claudia Andrea Birgit Ursula Katrin Anja Stefanie
        Julia Heike Renate Gabriele Eva-Maria Nicole Christine Silke Tanja Melanie Ayşe""",
}
YOUNGER_NAMES = {
    "M": """Lukas Leon Finn Jonas Paul Felix Maximilian Elias Ben Noah Moritz Tim Niklas Emil Jakob David
        Philipp""",
    "F": """Mia Emma Hannah Lena Lea Sophie Marie Anna Laura Johanna Clara Emilia Charlotte Nele Ida
        Amelie Luisa""",
}
NAME_VARIANTS = {
    "Hans-Peter": "Hans Peter", "Karl-Heinz": "Karlheinz", "Maximilian": "Max", "Gabriele": "Gabi",
    "Stefan": "Stephan", "Ursula": "Uschi", "Stefanie": "Steffi", "Matthias": "Mathias", "Eva-Maria": "Eva",
    "Katrin": "Kathrin", "Hannah": "Hanna", "Clara": "Klara", "Lukas": "Lucas",
}  # fmt: skip
ROADS = (
    "Hauptstraße", "Bahnhofstraße", "Mühlweg", "Goethestraße", "Schillerstraße", "Gartenstraße", "Am Südhang",
    "Römerstraße", "Lindenstraße", "Tübinger Straße", "Schloßstraße", "Hölderlinstraße", "Mörikeweg",
    "Kirchgasse", "Im Grünen Winkel", "Uhlandstraße", "Friedrich-Ebert-Straße", "Ahornweg", "Brühlstraße",
    "Königsberger Straße", "Talstraße", "Lärchenweg",
)  # fmt: skip
TOWNS = (
    *[Town("72622", "Nürtingen", "07022")] * 4,
    Town("73257", "Köngen", "07024"),
    Town("72663", "Großbettlingen", "07022"),
    Town("72636", "Frickenhausen", "07022"),
    Town("73230", "Kirchheim unter Teck", "07021"),
)
SPORTS = ("Fußball", "Turnen", "Tennis", "Handball", "Leichtathletik", "Schwimmen")
EMAIL_HOSTS = ("web.de", "gmx.de", "t-online.de", "gmail.com", "gmx.net")
BANK_CODES = ("61150020", "61290120", "60050101")
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ß": "ss"})


def entities(dice):
    for _ in range(620):
        surname = dice.choice(COMMON_SURNAMES.split()) if dice.chance(0.45) else dice.faker.last_name()
        home, plan = new_home(dice), dice.weighted({"Einzel": 50, "Paar": 18, "Familie": 32})
        phone = dice.randint(21000, 989999)
        iban = german_iban(f"{dice.choice(BANK_CODES)}00{dice.digits(8)}")
        age = dice.randint(36, 52) if plan == "Familie" else dice.randint(21, 84)
        household = Household(surname, home, plan, phone, iban, dice.day_since(date(1990, 1, 1)))
        for member in members(dice, household, age):
            yield [row(dice, household, member, duplicate) for duplicate in dice.entries(0.11)]


def new_home(dice):
    def home():
        street = f"{dice.choice(ROADS)} {dice.randint(1, 90)}{dice.maybe(dice.choice('ab'), 0.08)}"
        return Home(street, dice.choice(TOWNS))

    return dice.unique("home", home)


def sexes_and_births(dice, plan, age):
    sexes = dice.choice("MF") if plan == "Einzel" else "MF"
    people = [(sex, birth_date(dice, age - 2, age + 3)) for sex in sexes]
    if plan == "Familie":
        people = people[dice.randint(0, 1) :]  # Half the fathers are not members.
        for child_age in dice.sample(range(4, 18, 2), dice.randint(1, 3)):
            people.append((dice.choice("MF"), birth_date(dice, child_age, child_age + 0.9)))
        if dice.chance(0.07):
            people.append(people[-1])  # A twin.
    return people


def members(dice, household, age):
    first_names, family_email, fathers_name = FirstNames(), None, None
    for sex, born in sexes_and_births(dice, household.plan, age):
        child = born.year > 2007
        names = YOUNGER_NAMES if born.year > 1996 else OLDER_NAMES
        first, last = first_names.new(dice.choice, names[sex].split()), household.surname
        if sex == "M" and not child:
            fathers_name = first
        elif sex == "M" and fathers_name and dice.chance(0.05):
            first, fathers_name = fathers_name, None
        elif sex == "F" and not child and dice.chance(0.08):
            last += f"-{dice.faker.last_name()}"
        family_email = family_email or german_email(dice, first, household.surname)
        email = family_email if child or dice.chance(0.4) else german_email(dice, first, last)
        sport = dice.choice(SPORTS)
        doctor = not child and age > 32 and dice.chance(0.04)
        yield Member(first, last, sex, born, household.home, child, doctor, email, sport)


def without_umlauts(text):
    return text.translate(UMLAUTS)


def german_email(dice, first, last):
    return new_email(dice, without_umlauts(first), without_umlauts(last).replace("ı", "i"), EMAIL_HOSTS)


def entered_again(dice, member, plan):
    """The member as a duplicate row has them."""
    first, last, home, born = member.first, member.last, member.home, member.born
    if dice.chance(0.5):
        first = NAME_VARIANTS.get(first, first)
    if dice.chance(0.15):
        last = typo(dice, last)
    elif dice.chance(0.08):
        first = typo(dice, first)
    if "-" in last and dice.chance(0.5):
        last = last.split("-")[0]
    change = dice.weighted({"none": 78, "moved": 13, "birth date": 3, "no birth date": 6})
    if change == "moved":
        home = new_home(dice)
    elif change == "birth date" and not member.child:
        born = mistaken_date(born)
    elif change == "no birth date" and plan != "Familie":
        born = None
    return member._replace(first=first, last=last, home=home, born=born)


def written_phone(dice, household):
    code, number = household.home.town.area_code, household.phone
    return dice.choice(
        [f"{code}/{number}", f"{code} {number}", f"{code}-{number}", f"+49 {code[1:]} {number}"]
    )


def written_iban(dice, iban):
    return " ".join(re.findall(".{1,4}", iban)) if dice.chance(0.4) else iban


def row(dice, household, member, duplicate):
    entry = entered_again(dice, member, household.plan) if duplicate else member
    street, town = entry.home
    spell = without_umlauts if dice.chance(0.55 if duplicate else 0.07) else str
    if dice.chance(0.45):
        street = street.replace("traße", dice.choice(["tr.", "tr.", "trasse"]))
    joined = max(household.joined, member.born + timedelta(days=1300))
    if duplicate:
        joined = dice.day_since(joined)
    fees = {"Einzel": "96,00", "Paar": "78,00", "Familie": "42,00" if member.child else "66,00"}
    return {
        "Mitgliedsnr.": dice.unique("member number", lambda: dice.randint(1001, 9999)),
        "Anrede": dice.maybe("Herr" if member.sex == "M" else "Frau", 0.96),
        "Titel": dice.maybe("Dr.", 0.8 if member.doctor else 0),
        "Vorname": spell(entry.first),
        "Nachname": spell(entry.last),
        "Geburtsdatum": entry.born.strftime("%d.%m.%Y") if entry.born else "",
        "Straße": spell(street),
        "PLZ": town.postcode,
        "Ort": spell(town.name.replace(" unter ", dice.choice([" unter ", "/", " u. "]))),
        "Telefon": dice.maybe(written_phone(dice, household), 0.78),
        "E-Mail": dice.maybe(member.email, 0.72),
        "IBAN": dice.maybe(written_iban(dice, household.iban), 0.75),
        "Abteilung": dice.choice(SPORTS) if duplicate and dice.chance(0.6) else member.sport,
        "Beitragsart": household.plan,
        "Jahresbeitrag": fees[household.plan],
        "Eintrittsdatum": joined.strftime("%d.%m.%Y"),
        "Status": dice.weighted({"aktiv": 74, "passiv": 19, "gekündigt": 7}),
        "Geändert am": dice.time_on(dice.day_since(max(joined, date(2020, 1, 1)))).strftime("%d.%m.%Y %H:%M"),
    }
