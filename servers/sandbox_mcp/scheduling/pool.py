"""Sandboxes kept warm. A pool buys latency, not throughput, so its upkeep gives way to real calls."""

import asyncio
import logging
import math
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sandbox_mcp.backends import launch
from sandbox_mcp.backends.base import Mount
from sandbox_mcp.backends.reusable import Reusable
from sandbox_mcp.protocol.channel import Lost, prepare_checks
from sandbox_mcp.protocol.sandbox import Sandbox
from sandbox_mcp.scheduling.provider import Provider
from sandbox_mcp.scheduling.reuse import UsedContainers
from sandbox_mcp.settings import Settings
from tripod_shared.errors import TripodError
from tripod_shared.tasks import Tasks

log = logging.getLogger(__name__)

_START_WORKER = "sys"  # a step that imports nothing
_REFILL_DELAY = 0.15
_QUIET_SECONDS = 0.4
_BUILD_TIMEOUT = 10
_IMPORT = re.compile(r"\bfrom[ \t]+(\w+)[\w.]*[ \t]+import\b|\bimport[ \t]+(\w+)")
_PRELOADED_NAME = re.compile("numpy|pandas|matplotlib")


@dataclass(frozen=True)
class Needs:
    """What a call needs of its sandbox."""

    user: str = ""
    keep: bool = False  # it is to become a session
    mounts: tuple[Mount, ...] = ()
    libraries: bool = True  # a guess, which decides only how fast the call is

    @property
    def preloaded(self) -> bool:
        return self.libraries or self.keep


def uses_libraries(code: str) -> bool:
    """Whether the code seems to import more than the standard library."""
    modules = (match[1] or match[2] for match in _IMPORT.finditer(code))
    return bool(_PRELOADED_NAME.search(code)) or any(name not in sys.stdlib_module_names for name in modules)


class Pool:
    def __init__(self, provider: Provider, settings: Settings) -> None:
        self._provider, self._settings = provider, settings
        self._ready: list[Sandbox] = []  # that nobody has used
        self._used = UsedContainers(provider, settings.concurrency + settings.pool_size)
        self._reusing = False
        self._coming = 0
        self._cold_starts = 0
        self._taken_at = time.monotonic()
        self._last_needs = Needs()
        self._upkeep = Tasks()

    @property
    def waiting(self) -> int:
        return len(self._ready) + len(self._used)

    def refill(self) -> None:
        while len(self._ready) + self._coming < self._settings.pool_size:
            self._coming += 1
            self._upkeep.spawn(self._add())

    async def take_warm(self, needs: Needs) -> Sandbox | None:
        """A waiting sandbox, which may have died while it waited."""
        self._taken_at, self._last_needs = time.monotonic(), needs
        if needs.mounts:
            return None
        if needs.keep:
            sandbox = self._take_unused()
        else:
            sandbox = self._used.take_wiped(needs.user) or self._take_unused()
            sandbox = sandbox or await self._used.take_when_wiped(needs.user)
        return await self._begin(sandbox, needs) if sandbox else None

    async def start(self, needs: Needs, report: Callable[[str], None]) -> Sandbox:
        self._cold_starts += 1
        try:
            sandbox = await self._provider.start(report, _BUILD_TIMEOUT, needs.mounts, preloaded=needs.preloaded)
        finally:
            self._cold_starts -= 1
            self._taken_at = time.monotonic()
        return await self._begin(sandbox, needs)

    def release(self, sandbox: Sandbox, needs: Needs, *, clean: bool) -> None:
        """After a call that kept no session. It is `clean` if it ended in success or an ordinary exception."""
        stream = sandbox.stream
        if clean and not needs.keep and isinstance(stream, Reusable) and not stream.is_worn:
            self._reusing = True
            self._used.add(needs.user, stream)
        else:
            self._provider.destroy(sandbox)

    def shrink_if_idle(self) -> None:
        self._used.discard_idle(self._settings.pool_idle)
        if time.monotonic() - self._taken_at > self._settings.pool_idle and not self._coming:
            self._empty()

    async def close(self) -> None:
        await self._upkeep.cancel()
        await self._used.close()
        self._empty()

    def _take_unused(self) -> Sandbox | None:
        sandbox = max(self._ready, key=lambda sandbox: sandbox.preloaded, default=None)
        if sandbox:
            self._ready.remove(sandbox)
        self.refill()
        return sandbox

    async def _begin(self, sandbox: Sandbox, needs: Needs) -> Sandbox:
        if isinstance(sandbox.stream, Reusable):
            try:
                await sandbox.stream.begin(keep=needs.keep, preloaded=needs.preloaded)
            except asyncio.CancelledError:
                self._provider.destroy(sandbox)
                raise
        return sandbox

    def _empty(self) -> None:
        while self._ready:
            self._provider.destroy(self._ready.pop())

    async def _add(self) -> None:
        try:
            forks = await (await self._provider.backend()).warm_up()
            await (self._wait_to_fork() if forks else self._wait_to_start())
            sandbox = await self._provider.start(lambda _: None, math.inf, preloaded=forks)
        except TripodError as error:
            if self._coming == 1:
                log.warning("No sandbox is warm: %s", error)
            return
        finally:
            self._coming -= 1
        self._ready.append(sandbox)
        prepare_checks()
        with suppress(Lost):  # the call that takes it finds out, and moves on
            await (sandbox.preload(_START_WORKER) if forks else self._import_libraries(sandbox))

    async def _wait_to_fork(self) -> None:
        """Forking ahead wastes nothing while calls want the libraries. Otherwise a bare fork serves them for less."""
        await asyncio.sleep(0.01)  # after a quick call's reply
        while not self._last_needs.preloaded and self._is_busy():
            await asyncio.sleep(0.1)

    async def _wait_to_start(self) -> None:
        await asyncio.sleep(_REFILL_DELAY)
        if self._cold_starts:  # let it finish first, but don't starve behind a stream of them
            await asyncio.sleep(_QUIET_SECONDS)
        while self._reusing and self._is_busy():  # these calls have their containers
            await asyncio.sleep(0.1)

    async def _import_libraries(self, sandbox: Sandbox) -> None:
        """One step at a time, so that a call that takes the sandbox halfway waits for one import at most."""
        for step in (_START_WORKER, *launch.preload_steps(self._settings)):
            while self._is_busy():
                await asyncio.sleep(0.1)
            if sandbox not in self._ready:
                return
            if isinstance(sandbox.stream, Reusable):
                await sandbox.stream.load_next_library()
                sandbox.preloaded += 1
            else:
                await sandbox.preload(step)

    def _is_busy(self) -> bool:
        return self._cold_starts > 0 or time.monotonic() - self._taken_at < _QUIET_SECONDS
