"""The bootstrap: the bias, standard error and confidence interval of any statistic of rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, note, require_one_of
from minrisk.probability.checks import probability, tails, whole
from minrisk.probability.columns import as_frame, complete, numbers
from minrisk.probability.resampling import Moment, Quantile, RowFunction, Statistic

STATISTICS = ("mean", "variance", "sd", "median", "quantile")
_DRAWS_PER_TASK = 4_000_000
_NO_WIDTH = (
    "The resamples hardly vary, so the bootstrap cannot show the uncertainty: an interval of no width does "
    "not make the estimate certain. Get more data, or estimate a family such as bernoulli or poisson."
)


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap(Printable):
    """Figures are floats, or arrays for a statistic with several values.

    `method` is the one used: "percentile" where BCa was asked for and is undefined, as on constant data.
    """

    estimate: Any
    bias: Any
    standard_error: Any
    interval: tuple[Any, Any]
    level: float
    method: str
    replicates: Array

    def __str__(self) -> str:
        figures = map(np.ravel, (self.estimate, self.bias, self.standard_error, *self.interval))
        table = text_table(["estimate", "bias", "standard error", "low", "high"], zip(*figures, strict=True))
        title = f"{100 * self.level:g}% {self.method} interval from {len(self.replicates):,} resamples"
        return f"{title}\n{table}" + (f"\n{_NO_WIDTH}" if self.is_degenerate else "")

    @property
    def is_degenerate(self) -> bool:
        """Whether an interval is a single point, which does not make the estimate certain."""
        return bool(np.any(np.equal(*self.interval)))


def bootstrap(
    data: Any,
    statistic: str | Callable[..., Any] = "mean",
    n_resamples: int = 9999,
    method: str = "bca",
    level: float = 0.95,
    random_state: Any = 0,
    *,
    q: float | None = None,
    n_jobs: int | None = None,
) -> Bootstrap:
    """Resample the rows of `data` with replacement, and see how `statistic` varies.

    `statistic` is a name in STATISTICS, taken of each column ("quantile" needs `q`), or a function of rows.
    A function gets a pandas, Polars or Arrow table as such, a tuple of arrays or lists as paired arguments,
    and anything else as an array. `method` is "bca", "percentile" or "basic".
    """
    require_one_of("method", method, ("bca", "percentile", "basic"))
    levels = tails(level)
    keys = _keys(random_state, whole("n_resamples", n_resamples, 2, 10**8))
    parts = _paired(data)
    if callable(statistic):
        function = _row_function(parts, statistic)
        estimate, replicates = function.estimate(), function.resampled(keys)
        jackknifed = function.jackknifed
    else:
        values = numbers(np.column_stack(parts) if len(parts) > 1 else parts[0])
        estimate, replicates, jackknifed = _of_columns(values, statistic, q, keys, n_jobs)
    replicates = _defined(estimate, replicates)
    columns = replicates.reshape(len(replicates), -1)
    centres = np.ravel(estimate)

    cuts = [levels] * len(centres)
    if method == "bca":
        left_out = jackknifed().reshape(-1, len(centres))
        adjusted = [_bca_levels(levels, *one) for one in zip(centres, columns.T, left_out.T, strict=True)]
        method, cuts = ("bca", adjusted) if np.isfinite(adjusted).all() else ("percentile", cuts)
    low, high = np.transpose(list(map(np.quantile, columns.T, cuts, strict=True)))
    if method == "basic":
        low, high = 2 * centres - high, 2 * centres - low

    def shaped(figures: Array) -> Any:
        return figures.reshape(np.shape(estimate)) if np.ndim(estimate) else figures.item()

    errors = columns - centres
    bias = errors.mean(axis=0)
    spread = np.hypot.reduce(errors - bias) / np.sqrt(len(errors) - 1)
    interval = shaped(low), shaped(high)
    result = Bootstrap(shaped(centres), shaped(bias), shaped(spread), interval, level, method, replicates)
    if result.is_degenerate:
        note(_NO_WIDTH)
    return result


def _paired(data: Any) -> tuple[Any, ...]:
    """The columns of a tuple of arrays or lists, as SciPy takes them. Other data is a single part."""
    is_tuple = isinstance(data, tuple) and len(data) > 0
    if not (is_tuple and all(isinstance(part, list) or getattr(part, "shape", ()) for part in data)):
        return (data,)
    if len({len(part) for part in data}) > 1:
        raise InputError(f"Paired columns must have one length, not {[len(part) for part in data]}.")
    return data


def _keys(random_state: Any, count: int) -> Array:
    try:
        return np.random.default_rng(random_state).integers(2**64, size=count, dtype=np.uint64)
    except TypeError, ValueError:
        raise InputError(
            f"random_state must be 0 or more, None or a Generator, not {random_state!r}."
        ) from None


def _of_columns(
    values: Array, name: str, q: float | None, keys: Array, n_jobs: int | None
) -> tuple[Any, Array, Callable[[], Array]]:
    """A named statistic of each column: its value, its replicates and a way to get its jackknife."""
    require_one_of("statistic (unless it is a function)", name, STATISTICS)
    if (name == "quantile") != (q is not None):
        raise InputError("q goes with the statistic 'quantile', as in bootstrap(data, 'quantile', q=0.9).")
    values = values[complete(np.isnan(values))]
    _require_two(len(values))
    share = 0.5 if q is None else probability("q", q)
    columns: list[Statistic] = [
        Quantile(column, share) if name in ("median", "quantile") else Moment(column, name)
        for column in values.reshape(len(values), -1).T
    ]

    def of_each(figure: Callable[[Statistic], Any]) -> Array:
        return np.stack(list(map(figure, columns)), axis=-1) if values.ndim == 2 else figure(columns[0])

    tasks = blocks(len(keys), max(1, _DRAWS_PER_TASK // values.size))
    parts = in_threads(lambda task: of_each(lambda column: column.resampled(keys[task])), tasks, n_jobs)
    estimate = of_each(lambda column: column.estimate())
    return estimate, np.concatenate(list(parts)), lambda: of_each(lambda column: column.jackknifed())


def _row_function(arguments: tuple[Any, ...], statistic: Callable[..., Any]) -> RowFunction:
    tables = [_indexable(part) for part in arguments]
    _require_two(len(tables[0]))

    def of_rows(rows: Array) -> Array:
        value = statistic(*(_taken(table, rows) for table in tables))
        try:
            return np.asarray(value, dtype=float)
        except TypeError, ValueError:
            raise InputError(f"The statistic must return a number or an array, not {value!r}.") from None

    return RowFunction(of_rows, len(tables[0]))


def _indexable(part: Any) -> Any:
    if any(hasattr(part, mark) for mark in ("iloc", "get_column", "column_names")):
        return part
    return as_frame(part) if isinstance(part, Mapping) else np.atleast_1d(part)


def _taken(table: Any, rows: Array) -> Any:
    return table.take(rows) if hasattr(table, "column_names") else getattr(table, "iloc", table)[rows]


def _require_two(n_rows: int) -> None:
    if n_rows < 2:
        raise InputError(f"The bootstrap needs at least 2 rows, and the data has {n_rows}.")


def _defined(estimate: Any, replicates: Array) -> Array:
    """The replicates that are finite: a correlation, say, is not on a resample of one repeated row."""
    keep: Any = np.isfinite(replicates).reshape(len(replicates), -1).all(axis=1)
    if not np.isfinite(estimate).all() or keep.sum() < 2:
        raise InputError(
            "The statistic is not finite on this data or its resamples. Look for missing values."
        )
    if not keep.all():
        note(f"Left out {(~keep).sum():,} of {len(keep):,} resamples, on which the statistic is not finite.")
    return replicates[keep]


def _bca_levels(levels: Array, estimate: float, replicates: Array, jackknifed: Array) -> Array:
    """Phi(z0 + w / (1 - a w)) for w = z0 + z(level), or NaN where that is undefined.

    z0 is the normal score of the estimate among the replicates, and a the jackknife's skewness over 6.
    """
    normal, undefined = NormalDist(), np.full(2, np.nan)
    spread = np.ptp(jackknifed)
    # Ties count half, and rounding must not decide what is a tie.
    gaps, slack = replicates - estimate, 1e-10 * np.ptp(replicates)
    below = ((gaps < -slack).mean() + (gaps <= slack).mean()) / 2
    if not (0 < spread < np.inf and 0 < below < 1):
        return undefined
    influence = (jackknifed.mean() - jackknifed) / spread
    squares = influence * influence
    acceleration = (squares * influence).sum() / (6 * squares.sum() ** 1.5)
    z0 = normal.inv_cdf(below)
    scores = z0 + np.array([normal.inv_cdf(level) for level in levels])
    if (acceleration * scores >= 1).any():
        return undefined
    return np.array([normal.cdf(z) for z in z0 + scores / (1 - acceleration * scores)])
