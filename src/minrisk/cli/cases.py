"""Moved to models.cases."""

from minrisk.models.cases import Cases, target_of

__all__ = ["Cases", "target_of"]
