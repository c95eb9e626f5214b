"""Times and durations as people write them: 2024-01-31T09:30Z  31/01/2024  2024年1月31日  9:30 PM  2 days."""

import polars as pl

TIME, DURATION = pl.Datetime("us"), pl.Duration("us")
# A date whose day and month may be either way round. 1.2.10 is a version.
OPEN_DATE = r"^\s*(?:\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d|\d\d?\. ?\d\d?\. ?\d{4})"

_TIDYING = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | ?(?:星期|周)[一二三四五六日天]", ""),
    (r"上午 ?([0-9:]+)$", " ${1}am"),
    (r"下午 ?([0-9:]+)$", " ${1}pm"),
    (r"(\d)(?:st|nd|rd|th)\b", "${1}"),
    (r"\bsept\b", "sep"),
    (r"^((?:19|20)\d\d)(?:-(\d\d)|年(\d\d?)月)$", "${1}-${2}${3}-1"),
    (r"^(\d\d?)([a-z]{3})(\d)", "${1}-${2}-${3}"),
)
_DATE_AND_CLOCK = r"^(?<date>.*?)[日号]?(?:[t, 日号]+(?<clock>\d\d?:\d\d.*))?$"
_DATES = ("%d-%B-%y", "%B-%d-%y", "%d-%B-%Y", "%B-%d-%Y")
_OPEN_DATES = {"dmy": ("%d-%m-%y", "%d-%m-%Y"), "mdy": ("%m-%d-%y", "%m-%d-%Y"), "ymd": ("%y-%m-%d",)}
_CLOCKS = ("%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I:%M:%S%.f%p")
_ISO_BY_LENGTH: dict[object, str] = {10: "%F", 16: "%F %R"} | dict.fromkeys((19, 23, 26), "%F %T%.f")
_ELAPSED = (
    r"^(?:(?<days>-?\d{1,6}) days?,? ?)?"
    r"(?:(?<sign>[-+])?(?<hours>\d{1,6}):(?<minutes>[0-5]\d)(?::(?<seconds>[0-5]\d(?:\.\d+)?))?)?$"
)
_SHAPE = r"^(?:[0-9]{1,4}[-/.年]|[0-9]{1,2}[a-zA-Z ]|(?:[a-zA-Z]{3,9}[.,]? ){1,2}[0-9]).*[0-9]"


def could_be_time(words: pl.Series) -> pl.Series:
    """A cheap test that spares text the full parse."""
    return words.str.len_bytes().is_between(6, 48) & words.str.contains(_SHAPE)


def could_be_duration(words: pl.Series) -> pl.Series:
    """Likewise."""
    return words.str.contains(r"^(?:[-+]|[上下]午 ?)?[0-9]+(?::[0-9]| day)")


def parse_times(words: pl.Series, order: str | None) -> pl.Series:
    """Cleaned cells as times, null where not one. An offset gives UTC. 1/2/24 needs an order."""
    iso = _ISO_BY_LENGTH.get(words.str.len_bytes().max())
    if iso and words.str.contains(r"^[0-9]{4}-").all():
        times = words.str.replace("T", " ", literal=True).str.to_datetime(iso, time_unit="us", strict=False)
        if times.null_count() == words.null_count():
            return times
    distinct = words.drop_nulls().unique()
    return words.replace_strict(distinct, _times(distinct, order), default=None, return_dtype=TIME)


def parse_durations(words: pl.Series) -> pl.Series:
    """Cleaned cells as durations, null where not one. A time of day is the time since midnight."""
    parts = _tidied(words).str.strip_chars().to_frame("text")
    parts = parts.hstack(parts["text"].str.extract_groups(_ELAPSED).struct.unnest())
    days, hours, minutes, seconds = (
        pl.col(part).cast(pl.Float64).fill_null(0) for part in ("days", "hours", "minutes", "seconds")
    )
    clock = pl.when(pl.col("sign") == "-").then(-1).otherwise(1) * (3600 * hours + 60 * minutes + seconds)
    elapsed = ((86_400 * days + clock) * 1e6).round().cast(pl.Int64).cast(DURATION)
    is_elapsed = pl.col("days").is_not_null() | pl.col("hours").is_not_null()
    durations = pl.when(is_elapsed).then(elapsed).otherwise(_since_midnight(pl.col("text")))
    return parts.select(durations.alias(words.name)).to_series()


def orders_shown(words: pl.Series) -> set[str]:
    """The orders, of day first and month first, that some cell needs."""
    day_first, month_first = (parse_times(words, order).is_not_null() for order in ("dmy", "mdy"))
    needed = {"dmy": day_first & ~month_first, "mdy": month_first & ~day_first}
    return {order for order, cells in needed.items() if cells.any()}


def _tidied(words: pl.Series) -> pl.Series:
    words = words.str.to_lowercase()
    for pattern, replacement in _TIDYING:
        words = words.str.replace(pattern, replacement)
    return words


def _times(words: pl.Series, order: str | None) -> pl.Series:
    parts = _tidied(words).str.extract_groups(_DATE_AND_CLOCK).struct.unnest()
    parts = parts.with_columns(dashed=pl.col("date").str.strip_chars().str.replace_all(r"[-/.,年月\s]+", "-"))

    def date(*formats: str) -> pl.Expr:
        dates = (pl.col("dashed").str.to_date(form, strict=False) for form in formats)
        return pl.coalesce(*dates, pl.lit(None, pl.Date))

    day = (
        pl.when(pl.col("dashed").str.contains(r"^\d{4}-"))
        .then(date("%Y-%m-%d", "%Y-%B-%d"))
        .when(~pl.col("dashed").str.contains(r"-(?:\d\d){1,2}$"))
        .then(None)
        .when(pl.col("date").str.contains(OPEN_DATE))
        .then(date(*_OPEN_DATES.get(order or "", ())))
        .otherwise(date(*_DATES))
    )
    return parts.select(day.cast(TIME) + _since_midnight(pl.col("clock").fill_null("0:00"))).to_series()


def _since_midnight(clock: pl.Expr) -> pl.Expr:
    """In UTC, so perhaps negative or over a day."""
    text = clock.str.replace_all(r"\s|utc|gmt|z$", "").str.replace(r"^24:", "1970-01-02 0:")
    text = text.str.replace(r"^(\d\d?:)", "1970-01-01 ${1}").str.replace(r"( [0-9:.]+(?:[ap]m)?)$", "${1}+00")
    times = (text.str.to_datetime(f"%F {form}%#z", time_unit="us", strict=False) for form in _CLOCKS)
    return pl.coalesce(times).dt.epoch("us").cast(DURATION)
