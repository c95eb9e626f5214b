"""A report as one self-contained HTML page, made of sections."""

import io
from base64 import b64encode
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from minrisk.decision.losses.amounts import figure
from minrisk.files.writing.atomic import replacing
from minrisk.language.catalogue import Words
from minrisk.report.style import new_figure

Sections = dict[str, Mapping[str, Any] | None]


def write_page(path: str | PathLike[str], title: str, language: str, sections: Sections) -> None:
    """Each section names a template in `sections/` and gives its facts, or None to leave it out.

    Templates also have `t`, the catalogue's words, and `picture(plot, subject, height)`, which calls
    `plot(subject, ax=, language=)`. An old page is replaced atomically.
    """

    def picture(plot: Callable[..., Any], subject: Any, height: float = 3.6) -> str:
        canvas, content = new_figure(7.6, height), io.BytesIO()
        plot(subject, ax=canvas.add_subplot(), language=language)
        canvas.savefig(content, format="png", dpi=170)
        return "data:image/png;base64," + b64encode(content.getvalue()).decode()

    environment = Environment(
        loader=PackageLoader("minrisk.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": lambda value: figure(value, 3), "count": "{:,.0f}".format}
    environment.globals |= {"t": Words(language), "picture": picture}
    parts = [
        environment.get_template(f"sections/{name}.html").render(facts)
        for name, facts in sections.items()
        if facts is not None
    ]
    page = environment.get_template("page.html").render(title=title, sections=parts)
    with replacing(path) as temporary:
        Path(temporary).write_text(page, encoding="utf-8")
