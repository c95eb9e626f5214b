"""Times as people use them: the hour, the weekday, the season, and spells of any length."""

from dataclasses import dataclass

import numpy as np

from minrisk.compute.jit import Array
from minrisk.tables.table import Table
from minrisk.terms.binned.views import View
from minrisk.terms.formula.language import Formula, call, choice, kept
from minrisk.terms.formula.row import Row

DAY = 86_400
_WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
_YEAR = 31_556_952
_FARTHEST = 1e9  # days, which keeps the seconds whole


@dataclass(frozen=True)
class Clock(View):
    """A time's count of `step` seconds from the start of its `period`, or with no period from 1970.

    `shift` seconds are added first. A time after `latest`, in days, is read as `stand_in`.
    """

    name: str
    step: int
    period: int = 0
    shift: int = 0
    latest: float | None = None
    stand_in: float = 0.0

    def __post_init__(self) -> None:
        if self.step < 1 or self.period < 0:
            raise ValueError("inconsistent clock")

    def read(self, days: Array) -> Array:
        """Whole numbers as floats, from days since 1970. NaN stays."""
        if self.latest is not None:
            days = np.where(days > self.latest, self.stand_in, days)
        seconds = np.floor(days.clip(-_FARTHEST, _FARTHEST) * float(DAY) + 0.5) + self.shift
        if self.period:
            seconds -= np.floor(seconds / self.period) * self.period
        return np.floor(seconds / self.step)

    def written(self, edge: float) -> str:
        moment = str(np.datetime64(int(np.ceil(edge)) * self.step - self.shift, "s"))
        if self.period == 7 * DAY:
            return f"{_WEEKDAYS[int(edge)]} night"
        return moment[11:16] if self.period == DAY else moment[5:10] if self.period else moment[:10]

    def of(self, values: Array, table: Table) -> Array:
        return self.read(values)

    def formula(self, days: Formula, row: Row) -> Formula:
        later = [] if self.latest is None else [(days > self.latest, self.stand_in)]
        days = choice(*later, (days > _FARTHEST, _FARTHEST), (days < -_FARTHEST, -_FARTHEST), otherwise=days)
        seconds = kept(call("floor", days * float(DAY) + 0.5) + float(self.shift))
        if self.period:
            seconds = seconds - call("floor", seconds / float(self.period)) * float(self.period)
        return kept(call("floor", seconds / float(self.step)))


HOUR = Clock("time of day", DAY // 96, DAY)
WEEKDAY = Clock("weekday", DAY, 7 * DAY, shift=3 * DAY)  # Monday is 0, and 1970 began on a Thursday
SEASON = Clock("season", _YEAR // 12, _YEAR)
