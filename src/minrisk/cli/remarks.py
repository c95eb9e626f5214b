"""Moved to models.explaining.unfamiliar."""

from minrisk.models.explaining.unfamiliar import UnfamiliarValues


class Remarks(UnfamiliarValues):
    on = UnfamiliarValues.check
