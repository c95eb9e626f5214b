"""What an evaluation of decisions holds, whether they are about classes or a quantity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.decision.loss import Loss
from minrisk.display import Printable
from minrisk.evaluation.wording import LEVEL
from minrisk.models.explaining.findings import Finding
from minrisk.probability.bootstrap import bootstrap
from minrisk.tables.table import Names, Table

_MOST_CLUSTERS = 2000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tested(Printable):
    """Row i of each array is row `rows[i]` of `table`. Rows of one cluster may depend on each other."""

    loss_table: Loss
    weights: Array
    rows: Array
    clusters: Array
    method: str
    table: Table
    findings_: list[Finding]
    without_leaks: Tested | None = None

    @cached_property
    def decisions(self) -> Decisions:
        """The minimum-risk decisions on the held-out rows."""
        raise NotImplementedError

    @cached_property
    def losses(self) -> Array:
        """What each decision really cost."""
        raise NotImplementedError

    @cached_property
    def saving_interval(self) -> tuple[float, float]:
        """A 95% interval on the saving over the best constant action, paired row by row."""
        raise NotImplementedError

    @property
    def leaks(self) -> Names:
        """The columns that all but give the outcome away. `without_leaks` is the same test without them."""
        return tuple(name for finding in self.findings_ if finding.kind == "leak" for name in finding.columns)

    @property
    def is_held_out(self) -> bool:
        """False if the model is known to have been fitted on these rows."""
        return all(finding.kind != "seen" for finding in self.findings_)

    @property
    def heading(self) -> str:
        """The rows, and how they were tested."""
        return f"{len(self.rows):,} {'held-out' if self.is_held_out else 'training'} rows; {self.method}"

    @property
    def loss(self) -> float:
        """The loss incurred."""
        return self.mean(self.losses)

    @property
    def claimed_loss(self) -> float:
        """The loss that the model itself expects. An overconfident model claims less than it incurs."""
        return self.mean(self.decisions.risk)

    @cached_property
    def excess_interval(self) -> tuple[float, float]:
        """A 95% interval on `loss` less `claimed_loss`. Above 0, the model is surer than it should be."""
        return self.interval_of(self.losses - self.decisions.risk)

    @property
    def beats_constant(self) -> bool:
        """Whether the saving is beyond chance."""
        return self.saving_interval[0] > 0

    def mean(self, values: Array) -> float:
        """The weighted mean of a value per row."""
        return float(np.average(values, weights=self.weights))

    def interval_of(self, values: Array) -> tuple[float, float]:
        """Of the `mean`. Clusters are resampled, each as its share of the error; many are pooled first."""
        mean = self.mean(values)
        errors = np.bincount(self.clusters, self.weights * (values - mean)) / self.weights.sum()
        errors = errors[np.bincount(self.clusters) > 0]
        if len(errors) > _MOST_CLUSTERS:
            errors = np.bincount(np.random.default_rng(0).integers(_MOST_CLUSTERS, size=len(errors)), errors)
        if len(errors) < 2 or not errors.any():
            return float(values.min()), float(values.max())
        low, high = bootstrap(mean + len(errors) * errors, "mean", n_resamples=1999, level=LEVEL).interval
        return max(low, float(values.min())), min(high, float(values.max()))

    def _with_common_figures(self, figures: dict[str, Any]) -> dict[str, Any]:
        """The end of any `to_dict`."""
        figures["findings"] = list(map(vars, self.findings_))
        if self.without_leaks:
            figures["loss_without_leaks"] = self.without_leaks.loss
        return figures | {"n_rows": len(self.rows), "prices": self.decisions.prices}
