"""Identifiers completed with valid check digits."""

VIN_VALUES = dict(zip("ABCDEFGHJKLMNPRSTUVWXYZ", "12345678123457923456789", strict=True))
VIN_WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)
MODULO_ELEVEN = "0123456789X"


def barcode(body):
    """A UPC, an EAN or an ISBN-13."""
    total = sum(int(digit) * (1 if index % 2 else 3) for index, digit in enumerate(reversed(body)))
    return body + str(-total % 10)


def isbn10(body):
    total = sum(int(digit) * position for position, digit in enumerate(body, 1))
    return body + MODULO_ELEVEN[total % 11]


def vin(before, after):
    """A vehicle identification number, from the eight characters on each side of its check digit."""
    values = (int(VIN_VALUES.get(character, character)) for character in f"{before}0{after}")
    total = sum(value * weight for value, weight in zip(values, VIN_WEIGHTS, strict=True))
    return before + MODULO_ELEVEN[total % 11] + after


def german_iban(account):
    # 131400 is "DE00" with its letters as numbers.
    return f"DE{98 - int(account + '131400') % 97:02}{account}"
