"""Splitting text in any script into words, each with a hash that is the same in every process.

Text is normalised (NFKC) and case-folded. A word is a run of letters and digits, with their combining
marks. In scripts written without spaces, such as Chinese, each character is a word, as is each symbol.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from minrisk.compute.jit import Array, kernel

if TYPE_CHECKING:
    import polars as pl

# The kinds of character. A word's shape is the union of its characters' kinds, and of where capitals fall.
SPACE = 0
LOWER, CAPITAL, INNER_CAPITAL, DIGIT, SINGLE, PUNCTUATION, MARK, INVISIBLE = (1 << i for i in range(8))
_IN_A_RUN = LOWER | CAPITAL | DIGIT
_KIND_OF_CATEGORY = {"Lu": CAPITAL, "Lt": CAPITAL, "Nd": DIGIT, "Cf": INVISIBLE}
_KIND_OF_CLASS = {"L": LOWER, "S": SINGLE, "P": PUNCTUATION, "M": MARK}
# Thai and Lao, Myanmar with its extensions, Khmer, kana, and Han.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f\u1780-\u17ff\u3005-\u30ff\u31f0-\u31ff"
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
_VARIATION_SELECTOR = re.compile("[\u034f\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_LONGEST_FOLDING = 3


@dataclass(frozen=True)
class Tokeniser:
    """The rules that a model's texts were split by. `unspaced` holds ranges of characters, such as "a-z".

    A word's stem and pieces have so many characters, and longer numbers than `longest_number` look alike.
    """

    normal_form: str = "NFKC"
    unspaced: str = UNSPACED
    stem: int = 5
    piece: int = 4
    longest_number: int = 12

    def __post_init__(self) -> None:
        sizes_fit = all(0 < size < 100 for size in (self.stem, self.piece, self.longest_number))
        is_form = self.normal_form in ("NFC", "NFKC", "NFD", "NFKD")
        if not (sizes_fit and is_form and re.fullmatch("(.-.)*", self.unspaced)):
            raise ValueError("inconsistent rules for text")


@dataclass(frozen=True)
class Spellings:
    """Many words in two arrays: word i is the code points `characters[bounds[i]:bounds[i + 1]]`."""

    characters: Array
    bounds: Array

    def taken(self, which: Array) -> Spellings:
        """The words at these indices."""
        starts = self.bounds[which]
        lengths = self.bounds[which + 1] - starts
        bounds = np.append(0, np.cumsum(lengths))
        return Spellings(
            self.characters[np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])], bounds
        )

    def followed_by(self, other: Spellings) -> Spellings:
        """Both lists of words."""
        bounds = np.append(self.bounds, self.bounds[-1] + other.bounds[1:])
        return Spellings(np.append(self.characters, other.characters), bounds)

    def strings(self) -> list[str]:
        """The words, for people to read."""
        text, bounds = self.characters.astype("<u4").tobytes().decode("utf-32-le"), self.bounds.tolist()
        return [text[start:end] for start, end in pairwise(bounds)]


class Tokens(NamedTuple):
    """The words of some documents in order. Document i has words `bounds[i]` up to `bounds[i + 1]`."""

    bounds: Array
    hashes: Array
    shapes: Array
    spellings: Spellings


def tokenise(texts: pl.Series, rules: Tokeniser, punctuation: bool = False) -> Tokens:
    """Split each document. A missing one has no words. Punctuation marks are words only if asked for."""
    documents = [unicodedata.normalize(rules.normal_form, text or "") for text in texts.to_list()]  # type: ignore[arg-type]
    raw = np.frombuffer("".join(documents).encode("utf-32-le"), "<u4")
    ends = np.cumsum(np.fromiter(map(len, documents), np.int64, len(documents)))
    kinds, foldings = _character_tables(max(7, int(raw.max(initial=0)).bit_length()), rules.unspaced)
    if not punctuation:
        kinds = np.where(kinds == PUNCTUATION, np.uint8(SPACE), kinds)
    bounds, starts = np.zeros(len(ends) + 1, np.int64), np.empty(len(raw) + 1, np.int64)
    shapes, folded = np.empty(len(raw), np.uint8), np.empty(_LONGEST_FOLDING * len(raw), np.uint32)
    _split(raw, ends, kinds, foldings, bounds, starts, shapes, folded)
    starts = starts[: bounds[-1] + 1]
    hashes = hash_runs(folded, starts[:-1], starts[1:])
    return Tokens(bounds, hashes, shapes[: len(hashes)], Spellings(folded[: starts[-1]], starts))


def hash_runs(values: Array, starts: Array, ends: Array) -> Array:
    """A 64-bit hash of each run of integers `values[start:end]`. Saved models depend on these bits."""
    hashes = np.empty(len(starts), np.uint64)
    _hash_runs(values, starts, ends, hashes)
    return hashes


def tokenised_blocks(
    texts: pl.Series, rules: Tokeniser, size: int = 1 << 21, punctuation: bool = False
) -> Iterator[tuple[slice, Tokens]]:
    """(rows, their tokens), about `size` bytes at a time: this bounds the memory that long documents need."""
    for rows in sized_blocks(np.nan_to_num(texts.str.len_bytes().to_numpy()), size):
        yield rows, tokenise(texts[rows], rules, punctuation)


def sized_blocks(sizes: Array, size: int) -> list[slice]:
    """Slices of rows whose `sizes` add up to about `size`. There is always at least one."""
    block = (np.cumsum(sizes, dtype=np.int64) - sizes) // size
    cuts = [0, *(np.flatnonzero(np.diff(block)) + 1).tolist(), len(sizes)]
    return [slice(start, end) for start, end in pairwise(cuts)]


def _kind_of(character: str) -> int:
    category = unicodedata.category(character)
    kind = _KIND_OF_CATEGORY.get(category) or _KIND_OF_CLASS.get(category[0], SPACE)
    if kind == MARK and _VARIATION_SELECTOR.match(character):
        return INVISIBLE
    return LOWER if character == "_" else SPACE if character == "\u200b" else kind


@cache
def _character_tables(bits: int, unspaced: str) -> tuple[Array, Array]:
    """For each code point below 2^bits, its kind and its case-folded form (padded with zeros)."""
    points = np.arange(min(1 << bits, 0x110000), dtype="<u4")
    characters = list(points.tobytes().decode("utf-32-le", "replace"))
    kinds = np.fromiter(map(_kind_of, characters), np.uint8, len(points))
    for first, last in zip(map(ord, unspaced[::3]), map(ord, unspaced[2::3]), strict=True):
        categories = map(unicodedata.category, characters[first : last + 1])
        is_word = np.array([category[0] in "LN" and category != "Nd" for category in categories], bool)
        kinds[first : last + 1][is_word] = SINGLE
    foldings = np.array(list(map(str.casefold, characters)), f"U{_LONGEST_FOLDING}")
    return kinds, foldings.view(np.uint32).reshape(len(points), _LONGEST_FOLDING)


@kernel
def _split(
    raw: Array,
    ends: Array,
    kinds: Array,
    foldings: Array,
    bounds: Array,
    starts: Array,
    shapes: Array,
    folded: Array,
) -> None:
    n_words = n_folded = 0
    for row in range(len(ends)):
        previous = SPACE
        for i in range(ends[row - 1] if row else 0, ends[row]):
            kind = kinds[raw[i]]
            if kind == INVISIBLE or (kind == MARK and previous == SPACE):
                continue
            if kind & _IN_A_RUN and previous & _IN_A_RUN:
                shapes[n_words - 1] |= INNER_CAPITAL if kind == CAPITAL else kind
            elif kind != MARK:
                previous = kind
                if kind == SPACE:
                    continue
                starts[n_words], shapes[n_words] = n_folded, kind
                n_words += 1
            for j in range(_LONGEST_FOLDING):
                if foldings[raw[i], j] == 0:
                    break
                folded[n_folded] = foldings[raw[i], j]
                n_folded += 1
        bounds[row + 1] = n_words
    starts[n_words] = n_folded


@kernel
def _hash_runs(values: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for run in range(len(hashes)):
        state = np.uint64(0x243F6A8885A308D3)
        for i in range(starts[run], ends[run]):
            state = (state ^ np.uint64(values[i])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        hashes[run] = state
