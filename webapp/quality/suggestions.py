"""Names that may be one person's. They are only suggested: two people can be that alike."""

from collections import defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher
from itertools import combinations
from typing import NamedTuple

from webapp.studies.search import words

TITLES = {"dr", "prof", "med", "md", "phd", "mr", "mrs", "ms", "frcp", "frcs"}
TYPO_LIKENESS = 0.8
LARGEST_FAMILY = 100  # of names that share a word; comparing more would only find noise


class Suggestion(NamedTuple):
    spelling: str
    name: str  # the more frequent of the two
    reason: str


def suggestions(counts: Mapping[str, int]) -> list[Suggestion]:
    parts = {name: _words(name) for name in counts}
    families = defaultdict(list)
    for name in sorted(counts, key=lambda name: (counts[name], len(name), name)):
        for word in parts[name]:
            if len(word) > 1:
                families[word].append(name)
    pairs = {pair for each in families.values() for pair in combinations(each[-LARGEST_FAMILY:], 2)}
    alike = {(a, b): reason for a, b in pairs if (reason := _likeness(parts[a], parts[b]))}
    better = defaultdict(set)
    for rare, frequent in alike:
        better[rare].add(frequent)
    # Where two rare spellings both lead to a third name, merging them with each other is a detour.
    return [
        Suggestion(rare, frequent, alike[rare, frequent])
        for rare, frequent in sorted(alike, key=lambda pair: pair[::-1])
        if not better[rare] & better[frequent]
    ]


def _words(name: str) -> set[str]:
    return set(words(name.replace(".", " "))) - TITLES


def _likeness(first: set[str], second: set[str]) -> str | None:
    fewer, more = sorted((first - second, second - first), key=lambda rest: len("".join(rest)))
    if not more:
        return "Differs in case, accents, order or title"
    if not fewer:
        return "One has a name more"
    if fewer <= {word[0] for word in more}:
        return "One has initials"
    likeness = SequenceMatcher(None, "".join(sorted(fewer)), "".join(sorted(more)))
    return "Differs in a letter or two" if likeness.ratio() >= TYPO_LIKENESS else None
