"""Whole numbers that identify a person, such as a health service's number, a telephone's or a postcode."""

import re

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.spelling import words

_REGISTERS = {"ssn", "ssno", "social", "security", "nhs", "nhsno", "nhsnumber", "chi", "medicare", "medicaid"}
_REGISTERS |= {"insurance", "insurer", "policy", "member", "beneficiary", "subscriber", "passport", "tax"}
_REGISTERS |= {"national", "citizen", "identity", "licence", "license", "nino", "sin", "ohip", "ihi", "nhi"}
_REGISTERS |= {"bsn", "cpr", "personnummer", "pesel", "nir", "dni", "cpf", "ahv", "aadhaar", "kvnr", "npi"}
_RECORDS = {"chart", "chartno", "account", "acct", "encounter", "episode", "admission", "registration", "urn"}
_RECORDS |= {"folder", "file", "claim", "csn", "fin", "hadm", "mrn", "emr", "ehr", "record", "fallnummer"}
_CONTACTS = {"mobile", "cellphone", "telephone", "tel", "telefon", "fax", "pager", "contact", "handy"}
_CONTACTS |= {"zip", "zipcode", "postal", "postalcode", "plz", "postleitzahl", "pincode", "cep", "fips"}
_NAMING = _REGISTERS | _RECORDS | _CONTACTS
_NUMBERING = {"no", "nr", "num", "number", "code", "#", "id"}
_QUALIFIERS = _NUMBERING | {"patient", "pt", "s", "home", "work", "card", "health", "medical", "hospital"}
_QUALIFIERS |= {"emergency", "primary", "residence", "of", "unit", "personal"}
# Alone, these may head a measurement, such as the minutes of an episode, or the tax paid.
_NEED_NUMBERING = {"admission", "episode", "contact", "tax", "claim", "insurance", "social", "national"}

_QUANTITY = re.compile(
    r"\b(?:platelets?|plts?|th?romb\w*|plaque\w*|piastrine|[wr]bc|\w+[cz]yte[ns]?|\w+phils?|cells|counts?|"
    r"copies|copy|load|reads|depth|titers?|titres?|area|volume|vol|size|intensity|abundance|concentration|"
    r"level|total|income|salary|costs?|charges?|price|seconds|ms|steps|per|[mdµμun]l|mm|cumm|iu)\b"
)
_FEWEST_VALUES = 10
_SHORTEST = 5  # digits; shorter numbers are everyday measurements


def names_a_personal_number(column: str, numbers: FloatArray, among_analytes: bool) -> bool:
    """The values must agree: `Medicare` may hold 0 and 1, and `NHS` is a gene too."""
    parts = set(words(column))
    nouns = parts - _QUALIFIERS
    if not (nouns and nouns <= _NAMING and len(numbers) and _are_whole(numbers)):
        return False
    if parts & _NUMBERING:
        return bool(np.median(numbers) >= 100)
    if among_analytes or nouns <= _NEED_NUMBERING:
        return _usual_digits(numbers) >= _SHORTEST
    return bool(np.median(numbers) >= 100)


def is_long_and_whole(numbers: FloatArray) -> bool:
    return bool(len(numbers) and _are_whole(numbers) and np.median(numbers) >= 10 ** (_SHORTEST - 1))


def looks_issued(column: str, numbers: FloatArray, patients: int) -> bool:
    """Whether the numbers look handed out: one for each patient, equally long, and spread as no trait is."""
    distinct = np.unique(numbers)
    if (
        len(distinct) < max(_FEWEST_VALUES, 0.9 * patients)
        or not _are_whole(distinct)
        or np.mean(distinct % 10 == 0) > 0.5  # an instrument rounds
        or _QUANTITY.search(" ".join(words(column)))
        or (digits := _usual_digits(distinct)) < _SHORTEST
    ):
        return False
    usual = distinct[_digits(distinct) == digits]
    span = usual[-1] / usual[0]
    if digits >= 9 or span < 1.1:
        return True
    if np.mean(distinct > usual[-1]) > 0.02:  # a measurement spills over into more digits
        return False
    # Healthy people differ two- to fourfold in many counts of this size.
    return _is_even(usual) and (digits >= 7 or not 2 < span < 4.5)


def _are_whole(numbers: FloatArray) -> bool:
    return bool(((numbers == np.round(numbers)) & (numbers >= 0)).all())


def _digits(numbers: FloatArray) -> FloatArray:
    return np.floor(np.log10(np.maximum(numbers, 1))) + 1


def _usual_digits(numbers: FloatArray) -> int:
    """The length of most numbers, or 0. A spreadsheet shortens the others, by dropping leading zeros."""
    lengths, counts = np.unique(_digits(numbers), return_counts=True)
    return int(lengths[counts.argmax()]) if counts.max() >= 0.8 * len(numbers) else 0


def _is_even(ordered: FloatArray) -> bool:
    """Whether a Kolmogorov-Smirnov test at 1% lets the numbers pass as uniform over their range."""
    shares = (ordered - ordered[0]) / np.ptp(ordered)
    return bool(np.abs(shares - np.linspace(0, 1, len(ordered))).max() < 1.63 / np.sqrt(len(ordered)))
