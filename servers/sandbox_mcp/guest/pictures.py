"""The images of one call: collected once each, then shrunk to fit a reply."""

import io
import os

from . import Any

MAX_SIDE = 1568  # hosts scale anything larger down, or refuse it
MAX_IMAGES = 20


class Pictures:
    def __init__(self) -> None:
        self._images: list[bytes] = []
        self._dropped: set[int] = set()
        self._files: dict[str, Any] = {}  # path → the figure saved there, until it is closed

    def has(self, data: bytes | None) -> bool:
        return data in self._images

    def add(self, data: bytes) -> None:
        if self.has(data):
            return
        if len(self._images) < MAX_IMAGES:
            self._images.append(data)
        else:
            self._dropped.add(hash(data))

    def add_figure(self, figure: Any) -> None:
        if not (figure.axes or figure.texts or figure.images or figure.artists):
            return
        if len(self._images) >= MAX_IMAGES:
            self._dropped.add(vars(figure).setdefault("tripod_key", hash(os.urandom(8))))
            return
        if not current_picture(figure):
            remember(figure, _draw(figure))
        self.add(figure.tripod_png)

    def add_file(self, path: str | None, data: bytes) -> None:
        """Showing the file that a figure was saved to must not show that figure twice."""
        if not (path and os.path.abspath(path) in self._files):
            self.add(data)

    def saved(self, figure: Any, path: Any) -> None:
        self._files[os.path.abspath(path)] = figure

    def closing(self, figure: Any) -> None:
        """`savefig(); close()` is how scripts finish a chart, so it counts as showing it."""
        if figure in self._files.values():
            self.forget(figure)
            self.add_figure(figure)

    def forget(self, figure: Any) -> None:
        self._files = {path: None if saved is figure else saved for path, saved in self._files.items()}

    def unclosed(self) -> list[Any]:
        return [figure for figure in self._files.values() if figure is not None]

    def take(self, max_bytes: int) -> tuple[list[bytes], int]:
        """The images, within `max_bytes` bytes together, and how many more there were."""
        images, dropped = self._images, len(self._dropped)
        self._images, self._dropped, self._files = [], set(), {}
        # Smallest first, so that what they leave of their share goes to the others.
        for done, index in enumerate(sorted(range(len(images)), key=lambda index: len(images[index]))):
            images[index] = _shrink(images[index], max_bytes // (len(images) - done))
            max_bytes -= len(images[index])
        return [image for image in images if image], dropped + images.count(b"")


def current_picture(figure: Any) -> bytes | None:
    """Drawing is most of a chart's time, so an unchanged figure keeps its last picture."""
    return None if figure.stale else getattr(figure, "tripod_png", None)


def remember(figure: Any, png: bytes) -> None:
    figure.tripod_png, figure.stale = png, False


def _draw(figure: Any) -> bytes:
    dpi = min(figure.dpi, MAX_SIDE / max(figure.get_size_inches()))

    def png(box: str | None) -> bytes:
        buffer = io.BytesIO()
        figure.canvas.print_figure(buffer, format="png", dpi=dpi, bbox_inches=box, pil_kwargs={"compress_level": 2})
        return buffer.getvalue()

    plain = png(None)
    drawn, page = figure.get_tightbbox(), figure.bbox_inches
    # Long labels and outside legends would be cut off. Fitting the page to them costs two more drawings.
    return plain if page.contains(*drawn.min) and page.contains(*drawn.max) else png("tight")


def _shrink(data: bytes, max_bytes: int) -> bytes:
    try:
        from PIL import Image

        image = Image.open(io.BytesIO(data))
        if image.format in ("PNG", "JPEG") and max(image.size) <= MAX_SIDE and len(data) <= max_bytes:
            return data
        image = image.convert("RGBA")
    except ImportError:
        return data if len(data) <= max_bytes else b""
    except Exception:  # Pillow has many ways to say that this is no image
        return b""
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    side = min(max(image.size), MAX_SIDE)
    while side:
        image.thumbnail((side, side))
        for kind in ("PNG", "JPEG"):
            buffer = io.BytesIO()
            image.save(buffer, kind, quality=85)
            if buffer.tell() <= max_bytes:
                return buffer.getvalue()
        side = side * 3 // 4
    return b""


pictures = Pictures()
