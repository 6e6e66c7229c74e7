"""Class names as text that fits a picture."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

_LONGEST = 24  # characters; two such names, as a pair, take half the width of a default figure
_INCHES_PER_CHARACTER = 0.07  # of an average letter in matplotlib's "small" font


def as_text(name: Any) -> str:
    """A name as it must be given to matplotlib to be shown as it is."""
    text = str(name).replace("$", r"\$")  # "$5-$10" is not mathematics
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text  # or legends skip it


def class_names(classes: Iterable[Any]) -> list[str]:
    """A different label of one short line for each class."""
    names = [" ".join(str(label).split()) for label in classes]
    if max(map(len, names)) > _LONGEST:
        names = list(map(_shortened, _without_shared_ends(names)))
    if len(set(names)) < len(names):
        names = [f"{name} #{place}" for place, name in enumerate(names, 1)]
    return list(map(as_text, names))


def pair_names(pairs: Sequence[Sequence[Any]], between: str = " vs ") -> list[str]:
    """A label for each pair of classes."""
    classes = list(dict.fromkeys(chain.from_iterable(pairs)))
    names = dict(zip(classes, class_names(classes), strict=True))
    return [f"{names[first]}{between}{names[second]}" for first, second in pairs]


def inches(names: Sequence[str]) -> float:
    """About how wide the longest name is."""
    return _INCHES_PER_CHARACTER * max(map(len, names), default=0)


def _without_shared_ends(names: list[str]) -> list[str]:
    """The words that all the names begin or end with tell none of them apart."""
    words, marks = [name.split() for name in names], {0: "", -1: ""}
    for end in marks:
        while min(map(len, words)) > 1 and len({each[end] for each in words}) == 1:
            marks[end] = "…"
            for each in words:
                del each[end]
    return [marks[0] + " ".join(each) + marks[-1] for each in words]


def _shortened(name: str) -> str:
    half = _LONGEST // 2
    return name if len(name) <= _LONGEST else f"{name[:half]}…{name[1 - half :]}"
