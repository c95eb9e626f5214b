"""What a classifier's terms remember of the training columns' values."""

from collections import defaultdict

from minrisk.models.fitted import Fitted


def known_words(classifier: Fitted) -> dict[str, set[str]]:
    """The strings among each categorical column's values."""
    words = defaultdict[str, set[str]](set)
    for column, levels in (found for term in classifier.terms for found in term.levels()):
        words[column].update(level for level in levels if isinstance(level, str))
    return words
