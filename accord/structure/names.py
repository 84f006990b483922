"""What the words in a column's name suggest about its role."""

import re


def _create_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


KEY_WORDS = _create_word_set("id key uuid guid no nr pid uid mrn")
ENTITY_WORDS = _create_word_set(
    "user person patient customer client subject account participant member household student "
    "employee device"
)
# Closed sets whose values recur after deployment.
CATEGORY_WORDS = _create_word_set(
    "state province region country nation county city town district borough neighborhood "
    "neighbourhood zip zipcode postcode postal area zone carrier airline airport origin dest "
    "destination brand make manufacturer category type class industry sector occupation language "
    "currency species department channel"
)
PERIOD_WORDS = _create_word_set(
    "time timestamp ts t date datetime period year yr quarter month week wk day hour wave step "
    "round epoch season"
)
# A date with one of these words describes the entity, and not when the row was observed.
ATTRIBUTE_DATE_WORDS = _create_word_set(
    "birth born dob birthdate birthday built build construction remod remodeled renovated founded "
    "established manufacture manufactured model vintage graduation expiry expiration"
)
WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def split_words(name: str) -> list[str]:
    """Return the lowercase words of a snake_case, camelCase or spaced `name`."""
    return [word.lower() for word in WORD_PATTERN.findall(name)]


def is_key_name(name: str) -> bool:
    """Return whether `name` is like "customer_id", "patient" or "userid"."""
    words = split_words(name)
    if not words:
        return False
    stem = words[-1].removesuffix("id")
    return words[-1] in KEY_WORDS or (len(words) == 1 and stem in ENTITY_WORDS)


def is_category_name(name: str) -> bool:
    """Return whether `name` is like "state", "origin_city" or "carrier_id"."""
    words = [word for word in split_words(name) if word not in (*KEY_WORDS, "code", "name")]
    return bool(words) and words[-1] in CATEGORY_WORDS


def is_period_name(name: str) -> bool:
    """Return whether `name` is like "week", "period_id" or "fiscal_year"."""
    return not PERIOD_WORDS.isdisjoint(split_words(name))


def is_attribute_date_name(name: str) -> bool:
    """Return whether `name` is like "birth_date" or "YearBuilt"."""
    return not ATTRIBUTE_DATE_WORDS.isdisjoint(split_words(name))
