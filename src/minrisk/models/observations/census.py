"""What a model remembers of the observations behind its rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Census:
    """By class: the `observations` that the statistics count, and the rows that were only `copies` of them.

    Where there are no observations, the statistics count the rows' weights. `batches` has a fingerprint of
    each set of rows that the model was given.
    """

    observations: dict[Any, float] = field(default_factory=dict)
    copies: dict[Any, float] = field(default_factory=dict)
    batches: tuple[int, ...] = ()

    def merged(self, other: Census) -> Census:
        """The census of both sets of rows."""
        observations, copies = (
            dict(Counter(ours) + Counter(theirs))
            for ours, theirs in ((self.observations, other.observations), (self.copies, other.copies))
        )
        return Census(observations, copies, self.batches + other.batches)
