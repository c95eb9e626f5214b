"""What the commands that write a report share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from minrisk.language.catalogue import Words

if TYPE_CHECKING:
    from minrisk.files.reader import TableFile

LanguageOption = Annotated[
    str,
    Option(
        metavar="en|zh",
        callback=lambda language: Words(language).language,
        help="The report's language: English or Chinese (中文).",
    ),
]


def report_on(result: Any, path: Path, file: TableFile, target: str, language: str) -> None:
    """The report, with the file's name in its title and the file's own row numbers."""
    from minrisk.report.evaluation_page import write_report

    title = Words(language)("report.title_of", target=target, file=Path(file.label).name) if target else None
    write_report(result, path, title, language, file.row_numbers())
