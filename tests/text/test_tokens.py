import re
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minrisk.tables.text.tokens import Tokeniser, tokenise, tokenised_blocks


def words(*texts, punctuation=False):
    tokens = tokenise(pl.Series(texts, dtype=pl.String), Tokeniser(), punctuation)
    spelt = tokens.spellings.strings()
    return [spelt[start:end] for start, end in pairwise(tokens.bounds)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("不 好", ["不", "好"]),
        ("किताब पानी", ["किताब", "पानी"]),
        ("café cafe\u0301 CAFÉ", ["café"] * 3),
        ("ｆｒｅｅ FREE!", ["free", "free"]),
        ("Straße STRASSE", ["strasse"] * 2),
        ("iPhone15手机，好", ["iphone15", "手", "机", "好"]),
        ("안녕 세상", ["안녕", "세상"]),
        ("ดีมาก", ["ดี", "ม", "า", "ก"]),
        ("£5 😀❤\ufe0f", ["£", "5", "😀", "❤"]),
        ("\ufeffco\u00adoperate\u200bnow\x00then", ["cooperate", "now", "then"]),
    ],
)
def test_words_of_each_script(text, expected):
    assert words(text) == [expected]


def test_documents_stay_apart():
    assert words("ab", "cd", None, "", "\u0301e") == [["ab"], ["cd"], [], [], ["e"]]
    assert words() == []


def test_punctuation_on_request():
    assert words("Win!! 好。", punctuation=True) == [["win", "!", "!", "好", "。"]]


@given(st.lists(st.text("abcXYZ019 .,\n", max_size=30), max_size=8))
def test_plain_text_splits_as_a_regular_expression_does(texts):
    assert words(*texts) == [re.findall(r"\w+", text.lower()) for text in texts]


def test_hashes_follow_the_published_formula():
    state = 0x243F6A8885A308D3
    for character in "café":
        state = (state ^ ord(character)) * 0x9E3779B97F4A7C15 % 2**64
        state ^= state >> 29
    assert tokenise(pl.Series(["CAFE\u0301"]), Tokeniser()).hashes.tolist() == [state]


def test_blocks_cover_every_word():
    texts = pl.Series(["one two", None, "three " * 20, "four", "five"])
    found = [
        word for _, tokens in tokenised_blocks(texts, Tokeniser(), 10) for word in tokens.spellings.strings()
    ]
    assert found == ["one", "two", *["three"] * 20, "four", "five"]
