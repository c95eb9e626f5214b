"""Numbers as people write them: 1,234.5  1.234,5  1 234,5  12%  $5  (15.25)  3.5万."""

from collections import Counter

import polars as pl

_CURRENCY = r"(?:US|HK|NT|R|A|C)?\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB|JPY|元|zł|Kč|kr\.?|Fr\."
# Excel's accounting format shows 0 as a dash beside the currency.
ZERO = rf"^(?:{_CURRENCY})\s*-$|^-\s*(?:{_CURRENCY})$"
_SAME_CURRENCY = {"元": "¥", "CNY": "¥", "RMB": "¥", "USD": "$", "US$": "$", "EUR": "€", "GBP": "£"}
_SAME_CURRENCY |= {"Fr.": "CHF", "kr.": "kr"}
_UNITS = {
    "万亿": "e12",
    "百万": "e6",
    "千万": "e7",
    "千": "e3",
    "万": "e4",
    "萬": "e4",
    "亿": "e8",
    "億": "e8",
}
_LONGEST = 64
_SIGNS = rf"(?:{_CURRENCY}|[-+−－＋.,%％()（）\s])*"
_SHAPE = rf"^{_SIGNS}[0-9０-９](?:[0-9０-９\s.,'’．，]|[eE][-+]?)*(?:{'|'.join(_UNITS)})?{_SIGNS}$|{ZERO}"


def _pattern(mark: str, separator: str) -> str:
    # Thousands, or India's lakhs; a group never starts with 0.
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{separator} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    grouped = grouped if mark == "." else grouped.partition("|")[0]
    return rf"^[-+]?(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?%?$"


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_EITHER_WAY = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}%?$"


def could_be_number(words: pl.Series) -> pl.Series:
    """A cheap test that spares text the full parse."""
    return (words.str.len_bytes() <= _LONGEST) & words.str.contains(_SHAPE)


def parse_numbers(words: pl.Series, mark: str | None) -> pl.Series:
    """Cleaned cells as Float64, null where not a number. Without a mark, either is taken, the point first."""
    bare = _bare(words)
    if mark is None:
        return _parse(bare, ".").fill_null(_parse(bare, ","))
    return _parse(bare, mark)


def is_ambiguous(words: pl.Series) -> pl.Series:
    """Which cells, like 1,234 and 1.234, are different numbers under the two decimal marks."""
    return _bare(words).str.contains(_EITHER_WAY)


def marks_shown(words: pl.Series) -> Counter[str]:
    """How many cells can be read with only one decimal mark, by mark. Nothing if most are words."""
    bare = _bare(words)
    point, comma = (bare.str.contains(_PATTERNS[mark]) for mark in ".,")
    if 2 * (point | comma).sum() < len(words):
        return Counter()
    return +Counter({".": int((point & ~comma).sum()), ",": int((comma & ~point).sum())})


def currencies(words: pl.Series) -> pl.Series:
    """Each cell's currency sign, or null."""
    return words.str.normalize("NFKC").str.extract(f"({_CURRENCY})").replace(_SAME_CURRENCY)


def currencies_shown(words: pl.Series) -> list[str]:
    """The currencies of some cells, in order of appearance."""
    signed = words.filter(words.str.contains(r"[^-0-9.,% ]"))
    return currencies(signed).drop_nulls().unique(maintain_order=True).to_list() if len(signed) else []


def _bare(words: pl.Series) -> pl.Series:
    """Without currency, with ASCII digits, and with the sign in front."""
    word = pl.first()
    # Full-width forms are digits, but 10² is not 102.
    plain = pl.when(word.str.contains(r"\p{No}")).then(word).otherwise(word.str.normalize("NFKC"))
    bare = (
        plain.str.replace("−", "-", literal=True)
        .str.replace(ZERO, "0")
        .str.replace(rf"^([-+(]?)\s*(?:{_CURRENCY})\s*|\s*(?:{_CURRENCY})(\)?)$", "${1}${2}")
        .str.replace(r"^\(([^-+]+)\)$|^([^-+]+[.,][0-9]+)-$", "-${1}${2}")
        .str.replace(r" ([%百千万萬亿億])", "${1}")
        .str.replace_many(_UNITS, leftmost=True)
    )
    return words.to_frame().select(bare).to_series()


def _parse(bare: pl.Series, mark: str) -> pl.Series:
    cell = pl.first()
    digits = cell.str.replace_all(rf"[^-+0-9eE{mark}]", "").str.replace(",", ".", literal=True)
    # Shifting the exponent gives 7.3% exactly the value of 0.073, which dividing by 100 does not.
    scaled = pl.when(cell.str.ends_with("%")).then(digits + "e-2").otherwise(digits)
    number = pl.when(cell.str.contains(_PATTERNS[mark])).then(scaled.cast(pl.Float64, strict=False))
    return bare.to_frame().select(number).to_series().alias(bare.name)
