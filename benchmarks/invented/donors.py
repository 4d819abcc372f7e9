"""A British charity's donors: duplicates are rare, and far more couples share an address and an email."""

from collections import namedtuple
from datetime import date

from benchmarks.invented.addresses import new_email, road_name, written_street
from benchmarks.invented.households import FirstNames
from benchmarks.invented.names import adult_name, vary_name

POSTCODE_AREAS = {
    "Bristol": "BS", "Bath": "BA", "Leeds": "LS", "York": "YO", "Norwich": "NR", "Oxford": "OX",
    "Exeter": "EX", "Sheffield": "S", "Reading": "RG", "Cardiff": "CF",
}  # fmt: skip
# Only homes in these towns have a landline.
DIALLING_CODES = {"Bristol": "0117", "Leeds": "0113", "Sheffield": "0114", "Reading": "0118"}
ROAD_TYPES = ("Road", "Street", "Avenue", "Close", "Lane", "Drive")
EMAIL_HOSTS = ("gmail.com",) * 2 + (
    "btinternet.com",
    "hotmail.co.uk",
    "yahoo.co.uk",
    "outlook.com",
    "sky.com",
)
ADDRESS_LAYOUTS = {
    "{street}, {town}, {postcode}": 72,
    "{street} {town} {postcode}": 15,
    "{street}, {postcode}": 5,
    "{street}, {town}, {postcode}, UK": 8,
}
APPEALS = ("Christmas Appeal", "Spring Raffle", "Website", "Door to Door", "Marathon", "In Memory")

Home = namedtuple("Home", "street town postcode")
Donor = namedtuple("Donor", "title first last home email phone shares_initial")


def entities(dice):
    for _ in range(1950):
        for donor in household(dice):
            duplicated = dice.chance(0.031)
            entry = donor._replace(email=dice.maybe(donor.email, 0.8))
            rows = [row(dice, entry, duplicate=False)]
            if duplicated:
                again = entered_again(dice, donor, email_known=bool(entry.email))
                rows.append(row(dice, again, duplicate=True))
            yield rows


def household(dice):
    """One donor, or a couple and sometimes a third adult."""
    family_name, home, couple = dice.faker.last_name(), new_home(dice), dice.chance(0.33)
    if couple:
        sexes = "MF" if dice.chance(0.94) else dice.choice(["MM", "FF"])
        sexes += dice.maybe(dice.choice("MF"), 0.08)
    else:
        sexes = dice.choice("MF")
    first_names = FirstNames()
    names = [first_names.new(adult_name, dice, sex) for sex in sexes]
    joint_email = ""
    if couple and dice.chance(0.62):
        owner = dice.choice([names[0], f"{names[0]}and{names[1]}"])
        joint_email = new_email(dice, owner, family_name, EMAIL_HOSTS)
    landline = new_landline(dice, home.town)
    for position, (sex, first) in enumerate(zip(sexes, names, strict=True)):
        role = "single" if not couple else "partner" if position < 2 else "third adult"
        last = dice.faker.last_name() if position == 1 and dice.chance(0.2) else family_name
        title = new_title(dice, sex, role)
        email = (
            joint_email if joint_email and role == "partner" else new_email(dice, first, last, EMAIL_HOSTS)
        )
        phone = landline if landline and dice.chance(0.7) else f"07{dice.randint(400, 999)} {dice.digits(6)}"
        shares_initial = sum(name[0] == first[0] for name in names) > 1
        yield Donor(title, first, last, home, email, phone, shares_initial)


def new_home(dice):
    town = dice.choice(list(POSTCODE_AREAS))
    street = dice.unique(town, lambda: f"{dice.randint(1, 140)} {road_name(dice)} {dice.choice(ROAD_TYPES)}")
    district, sector = dice.randint(1, 16), dice.randint(1, 9)
    unit = "".join(dice.choices("ABDEFGHJLNPQRSTUWXYZ", k=2))
    return Home(street, town, f"{POSTCODE_AREAS[town]}{district} {sector}{unit}")


def new_landline(dice, town):
    if town not in DIALLING_CODES:
        return ""
    dice.randrange(4)  # Unused, but the rest of the table depends on this draw.
    return f"{DIALLING_CODES[town]} {dice.digits(3)} {dice.digits(4)}"


def new_title(dice, sex, role):
    if dice.chance(0.05):
        return "Dr"
    if sex == "M":
        return "Mr"
    titles = {"single": "Ms Miss Mrs", "partner": "Mrs Mrs Ms", "third adult": "Ms Miss Ms"}
    return dice.choice(titles[role].split())


def entered_again(dice, donor, email_known):
    """The donor as a duplicate row has them. They move only if an email links the two rows."""
    title, home, email = donor.title, donor.home, dice.maybe(donor.email, 0.8)
    first, last = vary_name(dice, donor.first, donor.last)
    change = dice.weighted({"none": 52, "initial": 14, "moved": 14, "email": 20})
    if change == "initial" and not donor.shares_initial:
        first = donor.first[0]
    elif change == "moved" and email_known:
        home, email = new_home(dice), donor.email
    elif change == "email":
        email = new_email(dice, donor.first, donor.last, EMAIL_HOSTS)
    if title in ("Mrs", "Miss") and dice.chance(0.3):
        title = "Ms"
    return donor._replace(title=title, first=first, last=last, home=home, email=email)


def row(dice, entry, duplicate):
    street, town, postcode = entry.home
    address = dice.weighted(ADDRESS_LAYOUTS).format(
        street=written_street(dice, street, 0.4 if duplicate else 0.15),
        town=town,
        postcode=postcode if dice.chance(0.9) else postcode.replace(" ", ""),
    )
    added = dice.day_since(date(2012, 1, 1))
    gifts, gift_size = 1 + int(dice.expovariate(1 / 6)), dice.choice([5, 10, 10, 20, 25, 50, 100, 250])
    return {
        "Supporter Ref": dice.unique("supporter", lambda: "S" + dice.digits(6)),
        "Title": dice.maybe(entry.title, 0.92),
        "First Name": entry.first,
        "Last Name": entry.last,
        "Address": address if duplicate or not entry.email else dice.maybe(address, 0.97),
        "Email Address": entry.email.capitalize() if dice.chance(0.04) else entry.email,
        "Phone": dice.maybe(entry.phone if dice.chance(0.7) else entry.phone.replace(" ", ""), 0.45),
        "Gift Aid?": dice.choice(["Yes", "Yes", "No", ""]),
        "No. of Gifts": gifts,
        "Lifetime Giving": f"£{gift_size * gifts:,.2f}",
        "Last Gift Date": dice.day_since(added).strftime("%d/%m/%Y"),
        "Source Appeal": dice.choice(APPEALS),
        "OK to Email": "TRUE" if entry.email and dice.chance(0.7) else "FALSE",
        "Date Added": added.strftime("%d/%m/%Y"),
    }
