"""What to call the units and the features, from a table's headings or from the user."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from betabern.common.errors import InputError
from betabern.common.words import Words

_NOUNS = (
    "plot subplot site quadrat transect station trap locality location stand relevé releve sample "
    "survey visit checklist replicate island lake pond stream camera net dive haul trawl core host "
    "genome isolate strain patient subject participant individual cell library run document page "
    "paragraph sentence chapter book article basket transaction invoice receipt order session "
    "commit release test build interview respondent day night week month year hour season "
    "species taxon genus family OTU ASV gene orthogroup transcript variant allele SNP mutation "
    "haplotype clone clonotype peptide protein word term lemma item product SKU movie film song "
    "track artist user customer visitor client household author contributor account player device "
    "person country city street bug crash error theme tag topic query recorder observer bird plant "
    "plane vehicle ship vessel driver rider passenger guest member buyer shopper subscriber donor "
    "student employee reader viewer listener voter seller supplier vendor merchant company brand "
    "store shop branch school hospital clinic farm field park reef river cave nest colony pitfall "
    "tow tree animal fish insect mite beetle moth butterfly spider bee mammal fungus morphospecies "
    "phylotype virus serotype lineage genotype locus barcode UMI molecule metabolite compound drug "
    "tumour tumor specimen diagnosis symptom domain URL IP address file package defect failure "
    "exception token keyword hashtag post message ticket episode album game recipe ingredient"
)
"""Only a heading that is known to be a noun is used: "3 new latin_names" would help nobody."""
SEQUENCED = ("OTU", "ASV", "phylotype")
"""Features that are found in samples and counted in reads."""
_BY_LOWER_CASE = {noun.lower(): noun for noun in _NOUNS.split()}
_FILLERS = {"id", "ids", "uuid", "name", "names", "code", "no", "nr", "number", "label", "symbol"}
_BINOMIAL = re.compile(r"[A-Z][a-z]{2,}[ ._][a-z]{2,}(a|ae|i|is|us|um|ns|des|ex|ix|or|le|se)(\b|_)")
_PLURALS = {
    **{"species": "species", "series": "series", "fish": "fish", "sheep": "sheep", "deer": "deer"},
    **{"taxon": "taxa", "genus": "genera", "locus": "loci", "fungus": "fungi", "phylum": "phyla"},
    **{"person": "people", "child": "children", "mouse": "mice", "leaf": "leaves"},
    **{"bacterium": "bacteria", "alga": "algae", "larva": "larvae", "analysis": "analyses"},
    **{"diagnosis": "diagnoses", "morphospecies": "morphospecies"},
}
_SINGULARS = {many: one for one, many in _PLURALS.items()}


def both_forms(noun: str) -> tuple[str, str]:
    """The singular and the plural of a noun that is given in either form, or as "one/many".

    >>> both_forms("taxon"), both_forms("plots"), both_forms("city"), both_forms("ox/oxen")
    (('taxon', 'taxa'), ('plot', 'plots'), ('city', 'cities'), ('ox', 'oxen'))
    """
    if "/" in noun:
        one, _, many = noun.partition("/")
        return one.strip(), many.strip()
    head, space, last = noun.rpartition(" ")
    if last.lower() in _PLURALS:
        one, many = last, _PLURALS[last.lower()]
    elif last.lower() in _SINGULARS:
        one, many = _SINGULARS[last.lower()], last
    elif re.search(r"[^sui]s$", last):
        one = re.sub(
            r"(?<=ss|sh|ch)es$|(?<=[^aeo]us)es$|(?<=x)es$|s$",
            "",
            re.sub(r"(?<!mov)ies$", "y", last),
        )
        many = last
    else:
        stem = re.sub(r"(?<=[^aeiou])y$", "ie", last)
        one, many = last, stem + ("es" if re.search(r"(s|x|z|sh|ch)$", stem) else "s")
    return head + space + one, head + space + many


def noun_of(heading: object) -> str | None:
    """The noun that a column's heading plainly is.

    >>> noun_of("user_id"), noun_of("#OTU ID"), noun_of("Sites"), noun_of("site_year")
    ('user', 'OTU', 'site', None)
    """
    core = core_words(heading)
    return _BY_LOWER_CASE.get(both_forms(core[0])[0]) if len(core) == 1 else None


def noun_of_labels(labels: Any) -> str | None:
    """The noun that labels show by their form, where no heading says.

    >>> noun_of_labels(["OTU_1", "OTU_7"]), noun_of_labels(["Poa annua", "Acer.rubrum"] * 3)
    ('OTU', 'species')
    """
    first = [label for label in labels[:100] if label is not None]
    if len(first) < 2 or not all(isinstance(label, str) for label in first):
        return None
    stems = {re.sub(r"[ _.-]?\d+$", "#", label) for label in first}
    if len(stems) == 1 and (stem := stems.pop()).endswith("#"):
        return noun_of(stem)
    is_latin = sum(bool(_BINOMIAL.match(label)) for label in first) >= max(0.7 * len(first), 5)
    return "species" if is_latin else None


def core_words(heading: object) -> list[str]:
    """The words of a heading in lower case, without "id" or the like, or a remark in brackets."""
    bare = re.sub(r"(?<=.)[(\[][^()]*[)\]]$", "", str(heading))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-z]{4})(?=id$)", " ", bare)
    return [word for word in re.findall(r"[^\W_]+", spaced.lower()) if word not in _FILLERS]


def renamed(words: Words, unit: str | None = None, feature: str | None = None) -> Words:
    """The words with either noun replaced."""
    if unit:
        words = Words(*both_forms(unit), words.feature, words.features)
    if feature:
        one, many = both_forms(feature)
        words = replace(words, feature=one, features=many)
    return words


def as_given(words: Words, given: str | Sequence[str] | None) -> Words:
    """The words after the option --words. A noun that it leaves blank stays as it was."""
    if given is None:
        return words
    nouns = [str(noun).strip() for noun in (given.split(",") if isinstance(given, str) else given)]
    if len(nouns) != 2 or not all(noun.isprintable() and len(noun) <= 60 for noun in nouns):
        raise InputError(
            f"--words is {given!r}, but it must be two nouns, for a unit and a feature, such as "
            "plot,species. Write an irregular plural as ox/oxen."
        )
    return renamed(words, *nouns)
