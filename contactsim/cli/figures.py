"""Writes a figure to the file that a user named."""

from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from contactsim.errors import SceneError
from contactsim.support.files import replacing


def check_output(path: Path) -> None:
    """So that a long run does not end with nowhere to put its result."""
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise SceneError(f"cannot write {path}: end its name in .png, .svg or .pdf")
    if not path.absolute().parent.is_dir():
        raise SceneError(f"cannot write {path}: its folder does not exist")


def save_figure(figure: Figure, path: Path) -> None:
    """In the format of the path's suffix."""
    check_output(path)
    with replacing(path) as draft:
        try:
            figure.savefig(draft, dpi=110)
        except (RuntimeError, ValueError) as error:
            raise SceneError(f"cannot write {path}: {error}") from None
    print(f"Wrote {path}")
