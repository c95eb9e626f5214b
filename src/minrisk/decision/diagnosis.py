"""Moved to diagnostics."""

from minrisk.decision.diagnostics.diagnosis import Diagnosis, diagnose  # noqa: F401
