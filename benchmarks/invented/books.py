"""A book catalogue: volumes, editions and annuals differ by one number, and ISBNs come in two lengths."""

from collections import namedtuple
from datetime import date

from benchmarks.invented.check_digits import barcode, isbn10
from benchmarks.invented.names import full_name, surname
from benchmarks.invented.typos import typo

Author = namedtuple("Author", "first middle last")
Publisher = namedtuple("Publisher", "name short_name isbn_prefix")
Work = namedtuple("Work", "title year subtitle volume edition", defaults=("", 0, 0))
Book = namedtuple("Book", "work author publisher isbn_body pages price in_series needs_year")

ADJECTIVES = """Silent Hidden Last Broken Winter Golden Distant Burning Hollow Crimson Forgotten Wild Paper
    Glass Iron Midnight Bitter Lost Secret Drowned Painted Quiet"""
NOUNS = """River Garden Crown House Orchard Harbour Kingdom Daughter Shore Letter Mountain Promise Tide Forest
    Station Mirror Island Witness Bridge Storm Empire Road Lantern Widow"""
SERIES_NOUNS = ("Heir", "Shadow", "Song", "Queen", "Fall", "Age", "Gate", "War", "Lord")
TOPICS = (
    "Organic Chemistry", "Microeconomics", "Macroeconomics", "Linear Algebra", "Cell Biology",
    "Financial Accounting", "Contract Law", "Statistics", "Fluid Mechanics", "Social Psychology",
    "Database Systems", "Marketing", "Human Anatomy", "Thermodynamics", "Linguistics", "Epidemiology",
)  # fmt: skip
FICTION_PUBLISHERS = (
    Publisher("Penguin Books", "Penguin", "014"),
    Publisher("HarperCollins Publishers", "HarperCollins", "006"),
    Publisher("Tor Books", "Tor", "07653"),
    Publisher("Simon & Schuster", "Simon and Schuster", "07432"),
    Publisher("Faber & Faber", "Faber", "0571"),
    Publisher("Vintage Books", "Vintage", "0679"),
)
ACADEMIC_PUBLISHERS = (
    Publisher("Oxford University Press", "OUP", "019"),
    Publisher("John Wiley & Sons", "Wiley", "0471"),
    Publisher("McGraw-Hill Education", "McGraw Hill", "007"),
    Publisher("Cambridge University Press", "Cambridge Univ. Press", "0521"),
)
ROMAN_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII")


def entities(dice):
    count = 0
    while count < 1750:
        for book in books_by_one_author(dice):
            yield [row(dice, book, duplicate) for duplicate in dice.entries(0.24)]
            count += 1


def books_by_one_author(dice):
    def new_author():
        return Author(dice.faker.first_name(), dice.maybe(dice.letters(1) + ". ", 0.35), surname(dice))

    author = dice.unique("author", new_author)
    kind = dice.weighted({novels: 50, series: 14, volumes: 10, editions: 18, annuals: 3})
    fiction = kind in (novels, series)
    publisher = dice.choice(FICTION_PUBLISHERS if fiction else ACADEMIC_PUBLISHERS)
    works = kind(dice, dice.randint(1978, 2008))
    titles_repeat = len({work.title for work in works}) < len(works)
    prefix = publisher.isbn_prefix
    for work in works:
        isbn_body = dice.unique("ISBN", lambda: prefix + dice.digits(9 - len(prefix)))
        pages, price = dice.randint(180, 900), dice.randint(8, 28) if fiction else dice.randint(45, 160)
        needs_year = titles_repeat or work.edition > 0
        yield Book(work, author, publisher, isbn_body, pages, price, kind is series, needs_year)


def novels(dice, year):
    works = []
    for title in dict.fromkeys(novel_title(dice) for _ in range(dice.randint(1, 4))):
        subtitle = dice.maybe("A Novel", 0.35)
        works.append(Work(title, year + dice.randint(0, 8), subtitle))
    if dice.chance(0.12):
        works.append(works[0]._replace(edition=2, year=year + dice.randint(10, 16)))
    return works


def novel_title(dice):
    adjectives, nouns = ADJECTIVES.split(), NOUNS.split()
    titles = [
        f"The {dice.choice(adjectives)} {dice.choice(nouns)}",
        f"The {dice.choice(nouns)} of {dice.faker.last_name()} {dice.choice(['Hall', 'Bay', 'Street'])}",
        f"{dice.choice(adjectives)} {dice.choice(nouns)}",
        f"The {dice.choice(nouns)} and the {dice.choice(nouns)}",
    ]
    return dice.choice(titles)


def series(dice, year):
    parts = (ADJECTIVES.split(), NOUNS.split(), ["Saga", "Chronicles", "Cycle"])
    name = dice.unique("series", lambda: "The " + " ".join(dice.choice(words) for words in parts))
    one_title = dice.chance(0.5)
    works = []
    for volume, noun in enumerate(dice.sample(SERIES_NOUNS, dice.randint(3, 8)), 1):
        title, subtitle = (name, "") if one_title else (f"{noun} of {name.split()[2]}s", name)
        works.append(Work(title, year + volume // 2, subtitle, volume))
    return works


def volumes(dice, year):
    history = f"A History of {dice.faker.country().split(' (')[0]}"
    handbook, letters = f"Handbook of {dice.choice(TOPICS)}", f"The Collected Letters of {full_name(dice)}"
    title = dice.choice([history, handbook, letters])
    return [Work(title, year + volume // 3, volume=volume) for volume in range(1, dice.randint(3, 6))]


def editions(dice, year):
    opening = dice.choice(["Introduction to ", "Principles of ", "Fundamentals of ", "Essentials of ", ""])
    title = opening + dice.choice(TOPICS)
    subtitles = ["Theory and Practice", "A Modern Approach", "Concepts and Applications"]
    subtitle = dice.maybe(dice.choice(subtitles), 0.45)
    first, count = dice.randint(1, 5), dice.randint(2, 5)
    return [Work(title, year + 4 * index, subtitle, edition=first + index) for index in range(count)]


def annuals(dice, first_year):
    openings = ["Yearbook of", "Advances in", "Annual Survey of"]
    title = dice.unique("annual", lambda: f"{dice.choice(openings)} {dice.choice(TOPICS)}")
    return [Work(f"{title} {year}", year) for year in range(first_year, first_year + dice.randint(3, 7))]


def title_and_edition(dice, book, duplicate):
    work = book.work
    title = typo(dice, work.title, 0.15 if duplicate else 0.01)
    if title.startswith("The ") and dice.chance(0.2):
        title = dice.choice([title[4:] + ", The", title[4:]])
    if work.subtitle and dice.chance(0.7):
        title += dice.choice([": ", " : ", " - "]) + work.subtitle
    if volume := work.volume:
        brief = f" (Book {volume})" if book.in_series else f" v.{volume}"
        roman = ROMAN_NUMERALS[volume - 1]
        title += dice.choice([f", Vol. {volume}", f", Volume {volume}", brief, f", Volume {roman}"])
    if not (work.edition and dice.chance(0.88)):
        return title, ""
    ordinal = {1: "1st", 2: "2nd", 3: "3rd"}.get(work.edition, f"{work.edition}th")
    edition = dice.choice([ordinal, f"{ordinal} ed.", work.edition])
    return (f"{title} ({ordinal} Edition)", "") if dice.chance(0.25) else (title, edition)


def written_isbn(dice, book):
    body, prefix = book.isbn_body, book.publisher.isbn_prefix
    isbn = isbn10(body) if dice.chance(0.5 if book.work.year < 2007 else 0.1) else barcode("978" + body)
    if dice.chance(0.3):
        return dice.maybe("978-", len(isbn) == 13) + f"0-{prefix[1:]}-{body[len(prefix) :]}-{isbn[-1]}"
    return isbn


def row(dice, book, duplicate):
    title, edition = title_and_edition(dice, book, duplicate)
    isbn = written_isbn(dice, book)
    first, middle, last = book.author
    last = typo(dice, last, 0.08 if duplicate else 0)
    author_forms = {
        f"{last}, {first} {middle}".strip(): 50,
        f"{first} {middle}{last}": 35,
        f"{last}, {first[0]}.": 8,
        f"{first[0]}. {middle}{last}": 7,
    }
    case = dice.weighted({str: 80, str.capitalize: 13, str.upper: 7})
    return {
        "Title": case(title),
        "Author": dice.maybe(dice.weighted(author_forms), 0.985),
        "Edition": edition,
        "Publisher": dice.maybe(book.publisher.short_name if dice.chance(0.3) else book.publisher.name, 0.93),
        "Pub Year": dice.maybe(book.work.year, 1 if book.needs_year else 0.93),
        "ISBN": dice.maybe(isbn, 0.65 if duplicate else 0.82),
        "Pages": dice.maybe(book.pages, 0.7),
        "Language": dice.choice(["eng"] * 5 + ["English", ""]),
        "List Price": dice.maybe(f"{book.price + dice.choice([0, 0, 1, 2])}.99", 0.8),
        "Copies On Hand": dice.weighted({0: 2, 1: 6, 2: 3, 3: 1, 6: 1}),
        "Date Added": dice.day_since(date(max(book.work.year, 2009), 1, 1)).strftime("%m/%d/%Y"),
        "Catalogued By": dice.choice(["mhall", "jortiz", "kwong", "batchload", "rsingh"]),
        "Record Status": dice.weighted({"Complete": 80, "Brief": 15, "Suppressed": 5}),
    }
