"""From a column of labels to classes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from minrisk.errors import InputError, listed
from minrisk.statistics.amounts import OneClass
from minrisk.tables.values.equality import Matcher, in_order, spelled_as
from minrisk.tables.values.reading import MISSING
from minrisk.tables.values.words import respellings, variants

MOST_CLASSES = 1000
MOST_CODES = 100  # more distinct whole numbers than this are seldom classes


def classes_of_labels(counts: Mapping[Any, int], known: Sequence[Any], are_final: bool) -> dict[Any, Any]:
    """The class of each label, None if it says that there is none.

    A known class keeps its spelling, and so do labels that `are_final`, as a declared type's are.
    """
    classes = {label: label for label in counts}
    if not are_final:
        real, words = {label for label in known if isinstance(label, str)}, Counter[str]()
        for label, count in counts.items():
            if isinstance(label, str):
                classes[label] = word = label if label in real else label.strip()
                words[word] += count
        spelling: dict[Any, Any] = respellings(variants(words, real, are_labels=True), real)
        numbers = [label for label in counts if not isinstance(label, str)]
        position_of = Matcher(numbers)
        for word in words.keys() - real:
            if word in MISSING or position_of(word) >= 0:
                spelling[word] = None if word in MISSING else numbers[position_of(word)]
        classes = {label: spelling.get(value, value) for label, value in classes.items()}
    distinct = list(dict.fromkeys(classes.values()))
    respelled = dict(zip(distinct, spelled_as(distinct, known), strict=True))
    return {label: respelled[value] for label, value in classes.items()}


def spellings_of_classes(counts: Mapping[Any, int], known: tuple[Any, ...]) -> tuple[Any, ...]:
    """The known classes and those of all batches' labels, so that every batch spells them alike."""
    if isinstance(known, OneClass) or not any(isinstance(label, str) for label in counts):
        return known
    found = classes_of_labels(counts, known, are_final=False).values()
    return checked_classes({*known, *found} - {None}, float("inf"))


def checked_classes(values: Iterable[Any], n_rows: float) -> tuple[Any, ...]:
    """Distinct labels in order, unless they look like measurements or IDs."""
    classes = tuple(in_order(values))
    if any(value in (float("inf"), float("-inf")) for value in classes):
        raise InputError("A label is infinite. Labels must be classes, such as 'good' and 'bad'.")
    is_fractional = any(isinstance(value, float) and not value.is_integer() for value in classes)
    numbers = [value for value in classes if isinstance(value, int | float)]
    # Codes for classes lie close together, or else each has many rows. Amounts do neither.
    are_amounts = len(numbers) > max(MOST_CODES, n_rows / 20) and numbers[-1] - numbers[0] > 2 * len(numbers)
    if (
        len(classes) > MOST_CLASSES
        or (is_fractional and len(classes) > 20)
        or len(classes) > max(200, n_rows / 2)
        or are_amounts
    ):
        raise InputError(
            f"The target has {len(classes):,} distinct values ({listed(classes, 3)}), so it looks "
            f"continuous or like an ID. Choose a column of at most {MOST_CLASSES:,} classes, "
            "group the values, or model a quantity: BayesRegressor, or --target-kind quantity."
        )
    return classes
