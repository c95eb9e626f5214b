"""Moved to decision.limits."""

from minrisk.decision.limits.capacity import row_limits  # noqa: F401
