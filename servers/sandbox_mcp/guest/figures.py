"""Makes matplotlib's figures come back as images, whichever backend the code selects."""

import functools
import os
import struct
import sys
from contextlib import ExitStack

from . import Any
from .pictures import MAX_SIDE, current_picture, pictures, remember

_last_shown: list[Any] = []


def show_open(*_: object, **__: object) -> None:
    """Stands in for `plt.show`: shows the open figures and closes them."""
    plt = sys.modules["matplotlib.pyplot"]
    with ExitStack() as drawings:  # one that can't be drawn must not cost the others
        for figure in [plt.figure(number) for number in reversed(plt.get_fignums())]:
            pictures.forget(figure)
            plt.close(figure)
            drawings.callback(_show, figure)


def _show(figure: Any) -> None:
    _last_shown[:] = [figure]
    pictures.add_figure(figure)


def show_if_closed(figure: Any) -> None:
    """An open figure is about to be shown anyway, and drawing is slow."""
    plt = sys.modules.get("matplotlib.pyplot")
    figure = figure.figure  # a subfigure's is the whole one
    if not (plt and figure.canvas.manager and plt.fignum_exists(figure.number)):
        pictures.add_figure(figure)


def finish() -> None:
    """At the end of a call, show whatever was left."""
    plt = sys.modules.get("matplotlib.pyplot")
    try:
        if plt and plt.get_fignums():
            show_open()
        for figure in pictures.unclosed():
            pictures.add_figure(figure)
    finally:
        _last_shown.clear()
        if plt and plt.get_fignums():
            plt.close("all")


def patch_figure(module: Any) -> None:
    figure = module.Figure
    figure.show = lambda self, *_, **__: pictures.add_figure(self)
    savefig = figure.savefig

    @functools.wraps(savefig)
    def save(self: Any, fname: Any, **options: Any) -> None:
        picture = current_picture(self)
        savefig(self, fname, **options)
        if picture:
            remember(self, picture)  # saving marks a figure as stale, though it has not changed
        if isinstance(fname, str | os.PathLike):
            pictures.saved(self, fname)
            if not options.get("transparent") and not pictures.has(picture):
                _reuse(self, fname)

    figure.savefig = save
    _before(figure, "draw", _forget_outdated_picture)
    _before(figure, "clear", lambda self, *_, **__: pictures.closing(self))
    _before(sys.modules["matplotlib.backend_bases"].FigureManagerBase, "destroy", _closing)


def patch_pyplot(plt: Any) -> None:
    @functools.wraps(plt.savefig)
    def save_last(*arguments: Any, **options: Any) -> None:
        # `show(); savefig()` would otherwise save a blank page.
        if _last_shown and not plt.get_fignums():
            _last_shown[0].savefig(*arguments, **options)
        else:
            # pyplot's own would then draw the figure again, for a window.
            plt.gcf().savefig(*arguments, **options)

    plt.show, plt.savefig = show_open, save_last


def warm_up() -> None:
    """The first drawing loads the backend, fonts and encoders."""
    plt = sys.modules.get("matplotlib.pyplot")
    if plt:
        plt.plot([0, 1])
        finish()
        pictures.take(1 << 20)


def _reuse(figure: Any, path: Any) -> None:
    """A saved PNG can be the picture, unless it is slower to shrink than to draw again."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(24)
            if start.startswith(b"\x89PNG") and max(struct.unpack_from("!II", start, 16)) <= MAX_SIDE:
                remember(figure, start + file.read())


def _forget_outdated_picture(figure: Any, *_: object, **__: object) -> None:
    """Drawing marks a figure as not stale, which would pass its earlier picture off as current."""
    if figure.stale:
        figure.tripod_png = None


def _closing(manager: Any) -> None:
    pictures.closing(manager.canvas.figure)


def _before(owner: Any, name: str, hook: Any) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def method(*arguments: Any, **options: Any) -> Any:
        hook(*arguments, **options)
        return original(*arguments, **options)

    setattr(owner, name, method)
