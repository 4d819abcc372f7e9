"""An Australian insurer's clients from two systems: families share a home, and some sons a father's name."""

from collections import namedtuple
from datetime import date

from benchmarks.invented.addresses import new_email, road_name, written_street
from benchmarks.invented.households import FirstNames, birth_date
from benchmarks.invented.names import adult_name, surname, vary_name
from benchmarks.invented.typos import mistaken_date, swap_digits

SUBURBS = (
    "Parramatta,NSW,2150", "Newtown,NSW,2042", "Penrith,NSW,2750", "Manly,NSW,2095", "Newtown,VIC,3220",
    "Richmond,VIC,3121", "St Kilda,VIC,3182", "Box Hill,VIC,3128", "Toowong,QLD,4066", "Southport,QLD,4215",
    "Mount Gravatt,QLD,4122", "Glenelg,SA,5045", "Fremantle,WA,6160", "Sandy Bay,TAS,7005",
)  # fmt: skip
EMAIL_HOSTS = ("gmail.com", "gmail.com", "bigpond.com", "optusnet.com.au", "outlook.com", "iinet.net.au")
PREMIUMS = {"Motor": 1300, "Home": 1900, "Contents": 450, "Landlord": 1500, "Caravan": 600}

Client = namedtuple("Client", "first middle last sex born home mobile email licence")


def entities(dice):
    for _ in range(1250):
        for client in household(dice):
            legacy, rows = dice.chance(0.55), []
            for duplicate in dice.entries(0.1):
                entry = entered_again(dice, client) if duplicate else client
                # Most duplicates are in the other system.
                rows.append(row(dice, entry, legacy != (duplicate and dice.chance(0.8))))
            yield rows


def household(dice):
    """One client, perhaps with a partner, and with a grown child or twins."""
    family_name, home, first_names = surname(dice), new_home(dice), FirstNames()

    def member(sex, born, last=family_name):
        first = first_names.new(adult_name, dice, sex)
        email, middle = new_email(dice, first, last, EMAIL_HOSTS), adult_name(dice, sex)
        licence = dice.unique("licence", lambda: str(dice.randint(10_000_000, 99_999_999)))
        return Client(
            first, dice.maybe(middle, 0.75), last, sex, born, home, new_mobile(dice), email, licence
        )

    age = dice.randint(24, 82)
    head = member(dice.choice("MF"), birth_date(dice, age, age + 1))
    yield head
    if dice.chance(0.35):
        last = family_name if dice.chance(0.7) else surname(dice)
        partner = member(
            dice.choice("FFFFFM" if head.sex == "M" else "MMMMMF"), birth_date(dice, age - 5, age + 5), last
        )
        yield partner._replace(email=head.email) if dice.chance(0.3) else partner
    if 46 < age < 66 and dice.chance(0.3):
        child = member(dice.choice("MF"), birth_date(dice, 18, age - 24))
        if child.sex == head.sex == "M" and dice.chance(0.3):
            child = child._replace(
                first=head.first, email=new_email(dice, head.first, head.last, EMAIL_HOSTS)
            )
        yield child
        if dice.chance(0.12):
            yield member(dice.choice("MF"), child.born)


def new_home(dice):
    def street():
        unit = dice.maybe(f"{dice.randint(1, 18)}/", 0.22)
        road_type = dice.choice(["Street", "Road", "Avenue", "Drive", "Court", "Parade"])
        return f"{unit}{dice.randint(1, 220)} {road_name(dice)} {road_type}"

    suburb = dice.choice(SUBURBS)
    return dice.unique(suburb, street), *suburb.split(",")


def new_mobile(dice):
    return dice.unique("mobile", lambda: "04" + dice.digits(8))


def entered_again(dice, client):
    """The client with one change. A new home, surname or birth date always keeps the mobile number."""
    first, last = vary_name(dice, client.first, client.last)
    entry = client._replace(first=first, last=last, middle=dice.maybe(client.middle, 0.7))
    change = dice.weighted({"none": 42, "moved": 18, "contact": 20, "born": 8, "licence": 6, "married": 6})
    if change == "moved":
        return entry._replace(home=new_home(dice))
    if change == "contact":
        email = new_email(dice, client.first, client.last, EMAIL_HOSTS)
        return entry._replace(email=email, mobile=dice.choice([client.mobile, new_mobile(dice), ""]))
    if change == "born":
        return entry._replace(born=mistaken_date(client.born))
    if change == "licence":
        return entry._replace(licence=swap_digits(dice, client.licence))
    if change == "married" and client.sex == "F":
        return entry._replace(last=surname(dice))
    return entry


def row(dice, entry, legacy):
    street, suburb, state, postcode = entry.home
    product, mobile = dice.weighted(dict(zip(PREMIUMS, (50, 25, 15, 6, 4), strict=True))), entry.mobile
    since = dice.day_since(max(date(2004 if legacy else 2018, 1, 1), date(entry.born.year + 18, 1, 1)))
    if legacy:
        name = f"{entry.last}, {entry.first} {entry.middle[:1]}".strip().upper()
        street, suburb = written_street(dice, street, 0.9).upper(), suburb.upper()
    else:
        name = " ".join(filter(None, [entry.first, dice.maybe(entry.middle, 0.5), entry.last]))
        street = written_street(dice, street, 0.2)
        mobile = mobile and f"+61 {mobile[1:4]} {mobile[4:7]} {mobile[7:]}"
    layout = "%d/%m/%Y" if legacy else "%Y-%m-%d"
    return {
        "src_system": "POLARIS" if legacy else "HARBOUR",
        "client_no": dice.unique("client", lambda: dice.digits(7) if legacy else "HC-" + dice.digits(6)),
        "insured_name": name,
        "birth_dt": entry.born.strftime(layout),
        "gender": entry.sex if legacy else dice.maybe({"M": "Male", "F": "Female"}[entry.sex], 0.85),
        "postal_addr": street,
        "suburb": suburb,
        "state": state,
        "pcode": postcode,
        "mobile": mobile,
        "email": dice.maybe(entry.email, 0.55 if legacy else 0.95),
        "licence_no": dice.maybe(entry.licence, 0.9 if product in ("Motor", "Caravan") else 0.1),
        "main_product": product,
        "annual_premium": f"{PREMIUMS[product] * dice.uniform(0.6, 1.8):.2f}",
        "client_since": since.strftime(layout),
        "status": dice.weighted({"Active": 80, "Lapsed": 14, "Cancelled": 6}),
    }
