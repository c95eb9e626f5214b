"""What all plots share: colours, fonts that have Chinese, labels that stay text, and saving."""

from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from minrisk.errors import InputError, listed
from minrisk.files.writing.atomic import replacing

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442")
GREY = "#6b7280"
MOST_POINTS = 5000

_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)


def colour(position: int) -> str:
    """The colour of the class, action or curve at this position."""
    return COLOURS[position % len(COLOURS)]


def new_figure(width: float = 6.4, height: float = 4.0) -> Figure:
    """A figure for a file. It needs no display, and pyplot does not keep it."""
    return Figure(figsize=(width, height), layout="constrained")


def axes_or_new(ax: Axes | None) -> Axes:
    """The caller's axes, or those of a new pyplot figure, which a notebook shows."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=(6.4, 4.0), layout="constrained").add_subplot()


def legend(ax: Axes, handles: Sequence[Any] | None = None, **options: Any) -> None:
    """A legend of the labelled artists. Pass `handles` to keep a label that starts with an underscore."""
    shown = ax.get_legend_handles_labels()[0] if handles is None else handles
    ax.legend(shown, [str(handle.get_label()) for handle in shown], **{"frameon": False, **options})


def short(label: object) -> str:
    """A user's label, cut to fit beside a plot."""
    text = str(label)
    return text if len(text) <= 32 else text[:29] + "..."


def finished(ax: Axes) -> Axes:
    """Call last: gives the axes' text a font with Chinese, and stops `$` from starting a formula."""
    ax.spines[["top", "right"]].set_visible(False)
    texts = [ax.title, ax.xaxis.label, ax.yaxis.label, *ax.texts]
    if (key := ax.get_legend()) is not None:
        texts += [key.get_title(), *key.get_texts()]
    for axis in ax.xaxis, ax.yaxis:
        if not isinstance(axis.get_major_formatter(), LogFormatter):  # powers of ten are formulas
            texts += axis.get_ticklabels()
    for text in texts:
        text.set(parse_math=False, usetex=False, fontfamily=[*rcParams["font.family"], *_chinese_fonts()])
    return ax


def save_figure(figure: Figure, path: str | PathLike[str]) -> None:
    """Write a picture in the format of the path's ending. A failure leaves an existing file untouched."""
    ending, formats = Path(path).suffix.lower().removeprefix("."), ("png", "svg", "pdf", "jpg", "jpeg")
    if ending not in formats:
        raise InputError(
            f"Cannot tell the picture format of {path}. End its name with one of: {listed(formats)}."
        )
    with replacing(path) as temporary:
        figure.savefig(temporary, format=ending, dpi=150)


@cache
def _chinese_fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [name for name in _CHINESE_FONTS if name in installed][:1]
