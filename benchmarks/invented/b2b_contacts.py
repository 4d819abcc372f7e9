"""Sales contacts: colleagues share a company, an address and a switchboard, and some a surname or inbox."""

from collections import defaultdict, namedtuple
from datetime import date

from benchmarks.invented.addresses import (
    CITIES,
    new_email,
    new_phone,
    new_street,
    road_name,
    written_phone,
    written_street,
)
from benchmarks.invented.households import FirstNames
from benchmarks.invented.names import full_name, slug, surname, vary_name
from benchmarks.invented.typos import typo

# Each job is the titles that it goes by. A company has at most one of each top job.
TOP_JOBS = (
    ("Chief Executive Officer", "CEO"),
    ("Chief Financial Officer", "CFO"),
    ("Vice President of Sales", "VP Sales", "VP, Sales"),
)
OTHER_JOBS = (
    ("Director of Operations", "Dir. Operations", "Operations Director"), ("Account Executive", "AE"),
    ("Senior Software Engineer", "Sr. Software Engineer"), ("Human Resources Manager", "HR Manager"),
    ("Procurement Manager", "Purchasing Manager"), ("Marketing Manager", "Mgr, Marketing"), ("Controller",),
    ("Office Manager",), ("IT Manager", "Manager, IT"), ("Project Manager", "PM"), ("Buyer",),
    ("Executive Assistant", "Exec. Assistant"), ("Senior Accountant", "Sr Accountant"), ("Business Analyst",),
    ("Account Manager", "Acct Manager"),
)  # fmt: skip
BRAND_WORDS = ("Apex", "Vertex", "Northstar", "Bluewater", "Keystone")
INDUSTRIES = "Logistics Systems Health Manufacturing Capital Foods Energy Software Engineering Packaging"
EMAIL_PATTERNS = ("{first}.{last}", "{first}.{last}", "{initial}{last}", "{first}{last}", "{first}_{last}")

Company = namedtuple("Company", "name legal_form domain email_pattern offices")
# Every phone number in an office starts with its seven-digit trunk.
Office = namedtuple("Office", "street city zip_code trunk")
Contact = namedtuple("Contact", "first last job company office email direct_phone mobile")


def entities(dice):
    owners = [full_name(dice) for _ in range(9)]
    for _ in range(330):
        for contact in staff(dice, new_company(dice)):
            yield [row(dice, contact, owners, duplicate) for duplicate in dice.entries(0.2)]


def new_company(dice):
    def company_name():
        word = dice.choice([dice.faker.last_name(), road_name(dice), dice.choice(BRAND_WORDS)])
        return f"{word} {dice.choice(INDUSTRIES.split())}"

    name = dice.unique("company", company_name)
    legal_form = dice.choice([" Inc.", ", Inc.", " LLC", " Corporation", " Group"])
    domain = slug(name) + dice.choice([".com"] * 6 + [".io", ".net"])
    email_pattern = dice.choice(EMAIL_PATTERNS)
    offices = [new_office(dice, city) for city in dice.sample(CITIES, 2 if dice.chance(0.25) else 1)]
    return Company(name, legal_form, domain, email_pattern, offices)


def new_office(dice, city):
    street = new_street(dice, apartment_rate=0) + dice.maybe(f", Suite {dice.randint(1, 20)}00", 0.5)
    zip_code = f"{city.zip_prefix}{dice.randint(1, 40):02}"
    return Office(street, city, zip_code, new_phone(dice, city.area_code)[:7])


def staff(dice, company):
    surnames, first_names, filled_jobs = [], defaultdict(FirstNames), set()
    for _ in range(dice.weighted({1: 20, 2: 18, 4: 25, 8: 22, 15: 11, 32: 4})):
        last = dice.choice(surnames) if surnames and dice.chance(0.09) else surname(dice)
        first = first_names[last].new(dice.faker.first_name)
        surnames.append(last)
        email = work_email(dice, first, last, company.email_pattern, company.domain)
        job, office = dice.choice(TOP_JOBS + OTHER_JOBS), dice.choice(company.offices)
        if job in TOP_JOBS and job in filled_jobs:
            job = dice.choice(OTHER_JOBS)
        filled_jobs.add(job)
        direct_phone, mobile = direct_line(dice, office), new_phone(dice, office.city.area_code)
        yield Contact(first, last, job, company, office, email, direct_phone, mobile)


def direct_line(dice, office):
    return dice.unique("direct line", lambda: f"{office.trunk}{dice.randint(101, 199)}")


def work_email(dice, first, last, pattern, domain):
    mailbox = pattern.format(first=slug(first), last=slug(last), initial=slug(first)[0])
    if not dice.claim("mailbox", mailbox, domain):
        mailbox += str(dice.unique(domain, lambda: dice.randint(2, 99)))
    return f"{mailbox}@{domain}"


def written_name(dice, contact, duplicate):
    first, last = vary_name(dice, contact.first, contact.last) if duplicate else (contact.first, contact.last)
    # Taken from the mobile number, so that it is the same on all of a contact's rows.
    initial = chr(ord("A") + int(contact.mobile) % 20)
    name = f"{first} {last}"
    return dice.weighted(
        {name: 82, f"{last}, {first}": 8, f"{first} {initial}. {last}": 6, f"{name}, MBA": 2, name.upper(): 2}
    )


def written_email(dice, contact, duplicate):
    domain = contact.company.domain
    if duplicate and dice.chance(0.16):
        personal = new_email(dice, contact.first, contact.last)
        alias = work_email(dice, contact.first, contact.last, "{initial}.{last}", domain)
        return dice.choice([personal, alias])
    if duplicate and dice.chance(0.15):
        return contact.email.title().replace(domain.title(), domain)
    if dice.chance(0.025):
        return f"{dice.choice(['info', 'sales'])}@{domain}"
    return contact.email


def written_company(dice, company):
    name = company.name
    return dice.weighted(
        {name + company.legal_form: 55, name: 38, name.upper(): 4, typo(dice, name) + " ": 3}
    )


def written_direct_phone(dice, contact, switchboard):
    direct = written_phone(dice, contact.direct_phone)
    extension = f"{written_phone(dice, switchboard)} x{contact.direct_phone[-3:]}"
    return dice.weighted({direct: 58, "": 36, extension: 6})


def row(dice, contact, owners, duplicate):
    company, office = contact.company, contact.office
    name, email = written_name(dice, contact, duplicate), written_email(dice, contact, duplicate)
    title = dice.choice(contact.job) if dice.chance(0.5) else contact.job[0]
    if duplicate and dice.chance(0.12) and title.endswith("Manager"):
        title = "Senior " + title
    has_address, created = dice.chance(0.85), dice.day_since(date(2018, 1, 1))
    switchboard = office.trunk + "000"
    usual_owner = owners[len(company.name) % len(owners)]
    return {
        "Full Name": name,
        "Job Title": dice.maybe(title, 0.88),
        "Company Name": written_company(dice, company),
        "Work Email": dice.maybe(email, 0.8 if duplicate else 0.93),
        "Direct Phone": written_direct_phone(dice, contact, switchboard),
        "Company Phone": dice.maybe(written_phone(dice, switchboard), 0.85),
        "Mobile": dice.maybe(written_phone(dice, contact.mobile), 0.3),
        "Company Street": dice.maybe(written_street(dice, office.street), has_address),
        "Company City": dice.maybe(office.city.name, has_address),
        "Company State": dice.maybe(office.city.state, has_address),
        "Company Zip": dice.maybe(office.zip_code, has_address),
        "Contact Owner": usual_owner if dice.chance(0.75) else dice.choice(owners),
        "Lead Source": dice.choice(["Webinar", "Trade Show", "List Import", "Referral", "Web Form", ""]),
        "Lifecycle Stage": dice.choice(["Lead", "Lead", "MQL", "SQL", "Customer"]),
        "Create Date": dice.time_on(created).strftime("%Y-%m-%d %H:%M"),
        "Last Activity Date": dice.maybe(dice.day_since(created), 0.7),
    }
