"""Slips of the keyboard in words, numbers and dates."""

from datetime import date, timedelta

NEIGHBOURING_KEYS = {
    "a": "sq", "b": "vn", "c": "xv", "d": "sf", "e": "wr", "f": "dg", "g": "fh", "h": "gj", "i": "uo",
    "j": "hk", "k": "jl", "l": "k", "m": "n", "n": "bm", "o": "ip", "p": "o", "q": "wa", "r": "et",
    "s": "ad", "t": "ry", "u": "yi", "v": "cb", "w": "qe", "x": "zc", "y": "tu", "z": "xs",
}  # fmt: skip


def typo(dice, text, probability=1):
    """The text with a letter dropped, doubled, swapped or mistyped. Short texts are left alone."""
    positions = [
        index
        for index in range(1, len(text) - 1)
        if text[index - 1 : index + 2].isalpha() and text[index : index + 2].islower()
    ]
    if len(text) < 5 or not positions or not dice.chance(probability):
        return text
    index = dice.choice(positions)
    before, letter, after = text[:index], text[index], text[index + 1 :]
    dropped = before + after
    doubled = before + letter * 2 + after
    mistyped = before + dice.choice(NEIGHBOURING_KEYS.get(letter, "e")) + after
    return dice.choice([dropped, doubled, swapped(text, index), mistyped])


def swap_digits(dice, text):
    positions = [
        index
        for index in range(len(text) - 1)
        if text[index : index + 2].isdigit() and text[index] != text[index + 1]
    ]
    return swapped(text, dice.choice(positions)) if positions else text


def swapped(text, index):
    return text[:index] + text[index + 1] + text[index] + text[index + 2 :]


def mistaken_date(day):
    """The date with its day and month swapped or, where that cannot be done, with a wrong day."""
    if day.day > 12:
        return day.replace(day=day.day - 10)
    if day.day == day.month:
        return day + timedelta(1)
    return date(day.year, day.day, day.month)
