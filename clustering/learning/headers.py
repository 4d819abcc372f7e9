"""What a column's header says of it. The words are those of business tables at large, in a few languages."""

import re
from typing import Literal, TypeAlias

from onefold.clustering.values.text import fold, words

Hint: TypeAlias = Literal[
    "given", "middle", "surname", "generation", "name", "person", "contact", "sex", "birth", "age",
    "organisation", "title", "variant", "email", "phone", "fax", "website", "identifier", "document",
    "street", "house", "unit", "town", "postcode", "region", "latitude", "longitude",
    "date", "year", "month", "day", "origin", "logged", "staff", "status", "amount", "note", "key",
]  # fmt: skip

# A phrase is its words run together, so `first_name`, `FirstName` and `first name` are one.
_PHRASES: dict[Hint, str] = {
    "given": "firstname fname givenname givennames forename forenames christianname vorname prenom nombre",
    "middle": "middle middlename mname mi",
    "surname": "surname lastname lname familyname nachname familienname apellido apellidos cognome sobrenome",
    "generation": "suffix namesuffix",
    "name": "name nm nom nome naam 名称",
    "person": "fullname displayname person patient passenger employee student member donor voter 姓名",
    "contact": "contact director spouse parent guardian mother father emergency kin "
    "doctor physician driver teacher author artist",
    "sex": "sex gender geschlecht sexe sexo 性别",
    "birth": "dob born birth birthday birthdate yob geburtsdatum naissance nacimiento 出生日期 生日",
    "age": "age",
    "organisation": "company organisation organization org employer supplier vendor firm business agency "
    "institution manufacturer merchant payee firma societe empresa 单位 工作单位 公司",
    "title": "title product item titel titre titulo",
    "variant": "brand make size colour color capacity edition variant model flavour flavor strength volume",
    "email": "email mail courriel correo",
    "phone": "phone telephone tel mobile cell cellphone landline telefon telefono handy 电话 手机",
    "fax": "fax",
    "website": "website web url homepage domain www",
    "identifier": "ssn socsec socialsecurity nino nationalid nationalinsurance nhs passport taxid "
    "taxnumber tin ein vat ustid lei duns npi doi isbn ean gtin upc mpn vin imei serial cpf cnpj abn "
    "siren siret companynumber registration licence license aadhaar 身份证号",
    "document": "invoicenumber invoiceno invoiceid ordernumber orderno orderid receiptnumber transactionid",
    "street": "address addr street streetaddr streetaddress strasse adresse direccion indirizzo 地址 住址",
    "house": "streetnumber streetno housenumber houseno buildingnumber hausnummer",
    "unit": "unit flat apt apartment suite pobox",
    "town": "city town suburb locality village municipality ort stadt ville ciudad",
    "postcode": "postcode postalcode postal zip zipcode plz cep",
    "region": "state province county region country district neighborhood neighbourhood",
    "latitude": "lat latitude",
    "longitude": "lon lng longitude",
    "date": "date datum fecha dt",
    "year": "year yr yyyy",
    "month": "month mm",
    "day": "day dd",
    "origin": "founded incorporated established opened published publication release released",
    "logged": "created updated modified imported inserted loaded added synced timestamp registered signup "
    "listed entered recorded joined since login seen until expires expiry",
    "staff": "owner manager assigned assignee rep agent buyer salesperson createdby updatedby modifiedby",
    "status": "status stage plan tier segment terms flag active type category channel currency priority "
    "source system feed database db file batch dataset",
    "amount": "amount total balance price cost spend revenue wages salary income fare fee quantity qty count "
    "score rating",
    "note": "note notes comment comments remark remarks memo",
    "key": "id key uuid guid etag hash checksum rowid row index version ref reference sku code number no nr",
}
# These mean something only as a whole header.
_WHOLE: dict[str, set[Hint]] = {
    "first": {"given"}, "given": {"given"}, "last": {"surname"}, "family": {"surname"},
    "long": {"longitude"}, "by": {"birth", "year"}, "bm": {"birth", "month"}, "bd": {"birth", "day"},
}  # fmt: skip
_HINTS = {phrase: hint for hint, phrases in _PHRASES.items() for phrase in phrases.split()}
_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)")
_PLACE: set[Hint] = {"street", "house", "unit", "town", "postcode", "region", "latitude", "longitude", "name"}


def _phrases(header: str) -> list[str]:
    """Its words, with two that make a known phrase as one."""
    found: list[str] = []
    for word in words(fold(_BOUNDARY.sub(" ", header))):
        if found and found[-1] + word in _HINTS:
            found[-1] += word
        else:
            found.append(word)
    return found


def hints_of(header: str) -> set[Hint]:
    phrases = _phrases(header)
    return set(_WHOLE.get("".join(phrases), ())) or {_HINTS[phrase] for phrase in phrases if phrase in _HINTS}


def place_of(header: str) -> str:
    """Whose address a column is a part of: `billing` for billing_zip, and "" for address_line_2."""
    own = (p for p in _phrases(header) if _HINTS.get(p) not in _PLACE and p not in ("line", "number", "code"))
    return next((phrase for phrase in own if phrase.isalpha()), "")
