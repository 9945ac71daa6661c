"""The file store: a folder that the servers share, with each file at `<random id>/<name>` behind a link.

A signed-in user's files have the same layout, under `users/<their key>/`.
"""

import asyncio
import copy
import mimetypes
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self
from urllib.parse import quote, unquote

from tripod_shared.errors import BadInput, UpstreamError
from tripod_shared.quota import USERS_FOLDER, Quota
from tripod_shared.sizes import format_size as format_size

LINK_PREFIX = "tripod://files/"
_LINK = re.compile(rf"{LINK_PREFIX}([0-9a-f]{{24}})/(.+)")
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", re.IGNORECASE)
_LONGEST_NAME = 200  # bytes
_BATCH = 1 << 20  # bytes gathered for one hop to the writing thread


@dataclass(frozen=True)
class StoredFile:
    path: Path
    size: int

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def link(self) -> str:
        return f"{LINK_PREFIX}{self.path.parent.name}/{quote(self.name)}"

    @property
    def mime_type(self) -> str:
        kind, compression = mimetypes.guess_type(self.name)
        return kind if kind and not compression else "application/octet-stream"

    def where(self, local: bool) -> str:
        """The link, and the path too for a client on this machine."""
        return f"{self.link} (at {self.path})" if local else self.link


def is_link(text: str) -> bool:
    return text.strip().startswith("tripod:")


def safe_name(name: str) -> str:
    """A name that every platform can store. A long one keeps its end, where the extension is."""
    name = _plain_name(name)
    if _WINDOWS_DEVICE.match(name):
        return _plain_name(f"_{name}".encode()[:_LONGEST_NAME].decode(errors="ignore"))
    return name


def _plain_name(name: str) -> str:
    return _UNSAFE.sub("_", name).encode()[-_LONGEST_NAME:].decode(errors="ignore").rstrip(". ") or "file"


class FileStore:
    """Its methods wait on the disk, so a server calls them in a thread. Only `receive` is for the event loop."""

    def __init__(self, root: Path, quota: int, days: float) -> None:
        self.root = root
        self.quota = Quota(root, quota, days * 86400)
        self._top, self._days, self._user = root, days, ""

    def for_user(self, user: str) -> Self:
        """The store as one `Call.user` sees it: their own files, and nobody else's."""
        if user == self._user:
            return self
        view = copy.copy(self)
        view.root = self._top / USERS_FOLDER / user if user else self._top
        view._user = user
        return view

    def save(self, name: str, data: bytes) -> StoredFile:
        with self.create(name, len(data)) as (stream, stored):
            stream.write(data)
        return stored

    @contextmanager
    def create(self, name: str, size: int) -> Iterator[tuple[BinaryIO, StoredFile]]:
        """Write a file of `size` bytes. It appears whole when the block ends, or not at all."""
        draft = self._draft(name)
        try:
            with _disk_errors():
                yield draft.open(size), StoredFile(draft.path, size)
                draft.publish()
        finally:
            draft.close()

    async def receive(self, name: str, chunks: AsyncIterable[bytes], size: int = 0) -> StoredFile:
        """Store a stream. With its `size`, a lack of room is known before any of it is read."""
        draft = self._draft(name)
        # One thread keeps the steps in order, also when a cancelled write is still under way.
        thread, loop = ThreadPoolExecutor(1, "store"), asyncio.get_running_loop()
        try:
            await loop.run_in_executor(thread, draft.open, size)
            batch = bytearray()
            async for chunk in chunks:
                batch += chunk
                if len(batch) >= _BATCH:
                    await loop.run_in_executor(thread, draft.write, batch)
                    batch = bytearray()
            await loop.run_in_executor(thread, draft.write, batch)
            await loop.run_in_executor(thread, draft.publish)
            return StoredFile(draft.path, draft.written)
        finally:
            closing = loop.run_in_executor(thread, draft.close)
            thread.shutdown(wait=False)
            await asyncio.shield(closing)

    def find(self, link: str) -> StoredFile:
        match = _LINK.fullmatch(link.strip())
        if not match:
            raise BadInput(f"Not a file link. Copy the whole {LINK_PREFIX}<id>/<name> from the reply that gave it.")
        for name in (unquote(match[2]), match[2]):
            path = self.root / match[1] / _plain_name(name)  # older releases stored the names of devices too
            with suppress(OSError):
                if time.time() - path.parent.stat().st_mtime < self._days * 86400 and path.is_file():
                    return StoredFile(path, path.stat().st_size)
        raise BadInput(
            f"No file is stored at {link}. Files are kept for up to {self._days:g} days, and servers share them "
            "only when they have the same TRIPOD_FILES_DIR. Check the link, or make the file again."
        )

    def holds(self, link: str) -> bool:
        try:
            self.find(link)
        except BadInput:
            return False
        return True

    def _draft(self, name: str) -> "_Draft":
        return _Draft(self._top, self.root / secrets.token_hex(12) / safe_name(name), self.quota, self._user)


class _Draft:
    """A file on its way to `path`. Until it is published it lies in a folder that no link can name."""

    def __init__(self, top: Path, path: Path, quota: Quota, user: str) -> None:
        self.path, self.written = path, 0
        self._top, self._quota, self._user = top, quota, user
        self._partial = path.parent.with_suffix(".part")
        self._reserved = 0
        self._stream: BinaryIO | None = None

    def open(self, size: int) -> BinaryIO:
        with _disk_errors():
            self._top.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._reserve(size)
            self._partial.mkdir(parents=True)
            self._stream = (self._partial / self.path.name).open("wb")
        return self._stream

    def write(self, data: bytearray) -> None:
        assert self._stream
        self.written += len(data)
        if self.written > self._reserved:
            self._reserve(self.written - self._reserved)
        with _disk_errors():
            self._stream.write(data)

    def publish(self) -> None:
        assert self._stream
        with _disk_errors():
            self._stream.close()
            self._partial.rename(self.path.parent)
        self._quota.settle(self._partial, self.path.parent)

    def close(self) -> None:
        """Remove whatever was not published."""
        if self._stream:
            with suppress(OSError):
                self._stream.close()
        shutil.rmtree(self._partial, ignore_errors=True)
        self._quota.settle(self._partial, None)

    def _reserve(self, size: int) -> None:
        self._quota.reserve(self._partial, self._user, size)
        self._reserved += size


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UpstreamError(
            f"The file store can't be written ({error.strerror}). The operator should check TRIPOD_FILES_DIR."
        ) from error
