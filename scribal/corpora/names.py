"""Writers' names. Spellings that look alike, or differ only in letter case, are one writer."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

# What exports and copying leave in a name: NULs, zero-width spaces, soft hyphens, direction marks.
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u2060\ufeff\u00ad\u200e\u200f"))
# What word processors and telephones make of an apostrophe and a hyphen.
_TYPESET = str.maketrans("\u2018\u2019\u02bc\u2010\u2011\u2013", "'''---")


def tidy_name(name: str) -> str:
    """The name in Unicode's composed form (NFC), with single plain spaces."""
    return " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())


def writer_key(name: str) -> str:
    """Equal for all spellings of one writer's name. Accents and leading zeros count: `007` is not `7`."""
    return tidy_name(unicodedata.normalize("NFD", name).casefold()).translate(_TYPESET)


def display_names(names: Iterable[str]) -> dict[str, str]:
    """For each name as given, the one spelling to show: the commonest, and of equals one in mixed case."""
    given = Counter(names)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for name, count in given.items():
        spellings[writer_key(name)][tidy_name(name)] += count
    shown = {key: _preferred(counts) for key, counts in spellings.items()}
    return {name: shown[writer_key(name)] for name in given}


def _preferred(counts: Counter[str]) -> str:
    return min(counts, key=lambda name: (-counts[name], name.islower() or name.isupper(), name))
