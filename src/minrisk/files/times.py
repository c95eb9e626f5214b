"""Dates and times as people write them: 2024-01-31T09:30Z  31/01/2024  31 Jan 2024  2024年1月31日."""

import polars as pl

TIME = pl.Datetime("us")

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_YEAR = r"([0-9]{4}|[0-9]{2})"
_REWRITES = (
    (rf"^{_WEEKDAY},? | ?(?:星期|周)[一二三四五六日天]", ""),
    (r"上午 ?([0-9:]+)$", " ${1} am"),
    (r"下午 ?([0-9:]+)$", " ${1} pm"),
    # Each of these rewrites the start of a cell as year-month-day, or as a/b/year where the order is open.
    (r"^([0-9]{4})[/.年] ?([0-9]{1,2})[/.月] ?([0-9]{1,2})[日号]?", "${1}-${2}-${3} "),
    (r"^((?:19|20)[0-9]{2})(?:-(0[1-9]|1[0-2])|年([0-9]{1,2})月)$", "${1}-${2}${3}-1"),
    (rf"^([0-9]{{1,2}})(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/, ]*{_YEAR}\b", "${3}-${2}-${1}"),
    (rf"^{_MONTH} ([0-9]{{1,2}})(?:st|nd|rd|th)?,? {_YEAR}\b", "${3}-${1}-${2}"),
    (r"^([0-9]{1,2})\. ?([0-9]{1,2})\. ?([0-9]{4})\b", "${3}-${2}-${1}"),
    (r"^([0-9]{2})\.([0-9]{2})\.([0-9]{2})\b", "${1}/${2}/${3}"),
    (rf"^([0-9]{{1,2}})-([0-9]{{1,2}})-{_YEAR}\b", "${1}/${2}/${3}"),
)
_PARTS = (
    r"^(?:(?<year>[0-9]{4}|[0-9]{2})-(?<month>[0-9]{1,2}|[a-z]{3})-(?<day>[0-9]{1,2})"
    r"|(?<a>[0-9]{1,2})/(?<b>[0-9]{1,2})/(?<c>[0-9]{4}|[0-9]{2}))"
    r"(?:[t, ]+(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?<fraction>\.[0-9]+)?)?"
    r" ?(?<half>am|pm)? ?(?:z|utc|gmt|(?<sign>[-+])(?<hours>[0-9]{2}):?(?<minutes>[0-9]{2})?)?)? ?$"
)
_SHAPE = r"^(?:[0-9]{1,4}[-/.年]|[0-9]{1,2}[a-zA-Z ]|(?:[a-zA-Z]{3,9}[.,]? ){1,2}[0-9]).*[0-9]"
_ISO_BY_LENGTH: dict[object, str] = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M"} | dict.fromkeys(
    (19, 23, 26), "%Y-%m-%d %H:%M:%S%.f"
)
_LAST_YEAR_OF_THIS_CENTURY = 68  # as POSIX reads two-digit years


def could_be_time(words: pl.Series) -> pl.Series:
    """A cheap test that spares text the full parse."""
    return words.str.len_bytes().is_between(6, 48) & words.str.contains(_SHAPE)


def parse_times(words: pl.Series, order: str | None) -> pl.Series:
    """Cleaned cells as times, null where not one. An offset gives UTC. 1/2/24 needs an order."""
    iso = _ISO_BY_LENGTH.get(words.str.len_bytes().max())
    if iso and words.str.contains(r"^[0-9]{4}-").all():
        times = words.str.replace("T", " ", literal=True).str.to_datetime(iso, time_unit="us", strict=False)
        if times.null_count() == words.null_count():
            return times
    distinct = words.drop_nulls().unique()
    return words.replace_strict(distinct, _parse(distinct, order), default=None, return_dtype=TIME)


def orders_shown(words: pl.Series) -> set[str]:
    """The orders, of day first and month first, that some cell needs."""
    day_first, month_first = (parse_times(words, order).is_not_null() for order in ("dmy", "mdy"))
    needed = {"dmy": day_first & ~month_first, "mdy": month_first & ~day_first}
    return {order for order, cells in needed.items() if cells.any()}


def _parse(words: pl.Series, order: str | None) -> pl.Series:
    words = words.str.to_lowercase()
    for pattern, replacement in _REWRITES:
        words = words.str.replace(pattern, replacement)
    parts = words.str.extract_groups(_PARTS).struct.unnest()
    parts = parts.with_columns(pl.col("month").replace(_MONTHS, [str(month) for month in range(1, 13)]))
    parts = parts.with_columns(pl.exclude("half", "sign", "fraction").cast(pl.Int64, strict=False))
    return parts.select(_date(order) + _time_of_day()).to_series()


def _date(order: str | None) -> pl.Expr:
    position = dict(zip(order or "", "abc", strict=False))
    year, month, day = (pl.coalesce(part, position.get(part[0], part)) for part in ("year", "month", "day"))
    year += pl.when(year <= _LAST_YEAR_OF_THIS_CENTURY).then(2000).when(year < 100).then(1900).otherwise(0)
    return pl.format("{}-{}-{}", year, month, day).str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)


def _time_of_day() -> pl.Expr:
    hour, minute, second, hours, minutes = (
        pl.col(part).fill_null(0) for part in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    offset = (60 * hours + minutes) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    microseconds = (pl.col("fraction").cast(pl.Float64).fill_null(0) * 1e6).round().cast(pl.Int64)
    elapsed = pl.duration(hours=hour, minutes=minute - offset, seconds=second, microseconds=microseconds)
    return pl.when(hour <= 24, minute < 60, second <= 60).then(elapsed)
