"""The one catalogue: each TOML file here is a topic, and each of its keys has a text for every language."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

from minrisk.errors import require_one_of

LANGUAGES = ("en", "zh")


class Sentence(str):
    """English text that remembers its place in the catalogue, so that it can be said in another language."""

    key: str
    values: dict[str, Any]


class Words:
    """`Words("zh")("report.title")` is that text in Chinese. Values fill its braces, and stay as they are."""

    def __init__(self, language: str = "en") -> None:
        require_one_of("language", language, LANGUAGES)
        self.language = language

    def __call__(self, key: str, /, **values: Any) -> str:
        topic, _, name = key.partition(".")
        text: str = _topic(topic)[name][self.language]
        return text.format_map({name: self.said(value) for name, value in values.items()})

    def said(self, value: Any) -> Any:
        """A `Sentence` in this language. Anything else is left as it is."""
        return self(value.key, **value.values) if isinstance(value, Sentence) else value

    def joined(self, key: str, texts: Iterable[str]) -> str:
        """Texts with the separator of this key between them."""
        return self(key).join(texts)


ENGLISH = Words()


def sentence(key: str, /, **values: Any) -> Sentence:
    """For a message that is made before its reader's language is known."""
    text = Sentence(ENGLISH(key, **values))
    text.key, text.values = key, values
    return text


@cache
def _topic(name: str) -> dict[str, dict[str, str]]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
