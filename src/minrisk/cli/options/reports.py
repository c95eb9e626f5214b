"""What the commands that write a report share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from minrisk.language.catalogue import Words

if TYPE_CHECKING:
    from minrisk.evaluation.evaluation import Evaluation
    from minrisk.files.reader import TableFile

LanguageOption = Annotated[
    str,
    Option(
        metavar="en|zh",
        callback=lambda language: Words(language).language,
        help="The report's language: English or Chinese (中文).",
    ),
]


def report_on(evaluation: Evaluation, path: Path, file: TableFile, target: str, language: str) -> None:
    """The report, with the file's name in its title and the file's own row numbers."""
    from minrisk.report.evaluation_page import write_report

    title = Words(language)("report.title_of", target=target, file=Path(file.label).name)
    write_report(evaluation, path, title, language, file.row_numbers())
