"""Supplier invoices: there are no duplicates at all, but recurring bills agree in nearly every column."""

from collections import namedtuple
from datetime import date, timedelta

from benchmarks.invented.randomness import TODAY

Service = namedtuple("Service", "trade description account billing")
Vendor = namedtuple("Vendor", "name legal_form code service number_layout days_to_pay approver")
Bill = namedtuple("Bill", "day amount description site purchase_order")

SERVICES = (
    Service("Properties", "Office rent", 6100, "fixed"),
    Service("Telecom", "Internet service", 6220, "fixed"),
    Service("Cleaning", "Janitorial services", 6310, "fixed"),
    Service("Software", "Software subscription", 6400, "fixed"),
    Service("Insurance", "Liability premium", 6500, "fixed"),
    Service("Leasing", "Copier lease", 6150, "fixed"),
    Service("Energy", "Electricity", 6210, "metered"),
    Service("Freight", "Freight charges", 5300, "occasional"),
    Service("Office Supply", "Office supplies", 6600, "occasional"),
    Service("Consulting", "Professional services", 6700, "occasional"),
)
SITES = ("HQ", "WH1", "WH2")


def entities(dice):
    for _ in range(105):
        for invoice in invoices_from_one_vendor(dice):
            yield [invoice]


def invoices_from_one_vendor(dice):
    service = dice.choice(SERVICES)
    name = dice.unique("vendor", lambda: f"{dice.faker.last_name()} {service.trade}")
    legal_form = dice.choice([" Inc", " LLC", " Co"])
    code = dice.unique("vendor code", lambda: f"V{dice.randint(1000, 9999)}")
    layout = dice.choice(
        ["INV-{number:05}", "{number}", "{year}-{number:04}", name[:3].upper() + "{number:06}"]
    )
    number = dice.choice([1000, 1000, dice.randint(100, 80000)])
    days_to_pay, largest_step = dice.choice([15, 30, 30, 45]), dice.choice([1, 1, 40])
    approver = dice.choice(["akhan", "lbrooks", "tmeyer", "dcho"])
    vendor = Vendor(name, legal_form, code, service, layout, days_to_pay, approver)
    bills = occasional_bills if service.billing == "occasional" else monthly_bills
    for bill in sorted(bills(dice, service)):
        number += dice.randint(1, largest_step)
        yield row(dice, vendor, bill, number)


def occasional_bills(dice, service):
    for _ in range(dice.randint(2, 30)):
        day = dice.day_since(date(2024, 1, 1))
        amount = dice.choice([250, 500, 1200]) if dice.chance(0.25) else dice.uniform(30, 4000)
        site, purchase_order = dice.choice(SITES), dice.maybe(f"PO-{dice.digits(6)}", 0.8)
        yield Bill(day, amount, service.description, site, purchase_order)


def monthly_bills(dice, service):
    """Some vendors bill several sites, on the same day and for the same amount."""
    price = dice.choice([49, 99, 450, 1250, dice.randint(100, 6000), dice.uniform(80, 2000)])
    day_of_month = dice.choice([1, 1, 15, dice.randint(1, 28)])
    purchase_order = dice.maybe(f"PO-{dice.digits(6)}", 0.5)
    names_the_month, first_month = dice.chance(0.65), dice.randint(0, 8)
    for site in dice.sample(SITES, dice.weighted({1: 72, 2: 20, 3: 8})):
        for month in range(first_month, 18):
            day = date(2024 + month // 12, month % 12 + 1, day_of_month)
            amount = price * dice.uniform(0.8, 1.25) if service.billing == "metered" else price
            description = service.description + dice.maybe(day.strftime(" - %b %Y"), names_the_month)
            yield Bill(day, amount, description, site, purchase_order)


def row(dice, vendor, bill, number):
    due = bill.day + timedelta(vendor.days_to_pay)
    status = dice.weighted({"PAID": 97, "ON_HOLD": 3}) if due < TODAY else dice.choice(["OPEN", "APPROVED"])
    legal_name = vendor.name + vendor.legal_form
    return {
        "voucher_no": dice.unique("voucher", lambda: f"AP{dice.digits(7)}"),
        "invoice_number": vendor.number_layout.format(number=number, year=bill.day.year),
        "vendor_id": vendor.code,
        "vendor_name": dice.weighted({legal_name: 88, vendor.name: 7, legal_name.upper(): 5}),
        "invoice_date": bill.day,
        "due_date": due,
        "amount": f"{bill.amount:.2f}",
        "currency": "USD",
        "description": dice.maybe(bill.description, 0.94),
        "po_number": bill.purchase_order,
        "gl_account": vendor.service.account,
        "cost_center": bill.site,
        "payment_status": status,
        "paid_date": dice.maybe(due - timedelta(dice.randint(0, 6)), status == "PAID"),
        "approved_by": dice.maybe(vendor.approver, status != "OPEN"),
        "entered_at": dice.time_on(bill.day + timedelta(dice.randint(0, 6))),
    }
