"""The bounds on how many calls run and wait, in all and for each signed-in user."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext

from sandbox_mcp.protocol.deadline import awake_timeout
from sandbox_mcp.settings import Settings
from tripod_shared.errors import UpstreamError

_QUEUE_SECONDS = 45  # some hosts give up on a call at 60
_TRY_AGAIN = "The code was not run. Try again in a few seconds."


def share(limit: int, user: str) -> int:
    """How much of a limit one user may take. The user of stdio or the shared token stands for everybody."""
    return max(limit // 2, min(limit, 1)) if user else limit


class Slots:
    def __init__(self, settings: Settings) -> None:
        self._concurrency, self._queue = settings.concurrency, settings.queue
        self._free = asyncio.Semaphore(settings.concurrency)
        self._free_for: dict[str, asyncio.Semaphore] = {}
        self._admitted: Counter[str] = Counter()
        self.running = 0

    @property
    def waiting(self) -> int:
        return self._admitted.total() - self.running

    @contextmanager
    def admit(self, user: str) -> Iterator[None]:
        """A place among the calls that run or wait. Only inside it may a call `occupy` a slot."""
        if user and self._admitted[user] >= share(self._concurrency, user) + share(self._queue, user):
            raise self._over_share(user)
        if self._admitted.total() >= self._concurrency + self._queue:
            raise self._busy()
        if user not in self._free_for:
            self._free_for[user] = asyncio.Semaphore(share(self._concurrency, user))
        self._admitted[user] += 1
        try:
            yield
        finally:
            self._admitted[user] -= 1
            if not self._admitted[user]:
                del self._admitted[user], self._free_for[user]

    @asynccontextmanager
    async def occupy(self, user: str) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            must_wait = self._free_for[user].locked() or self._free.locked()
            waits_for_own_calls = bool(user)
            try:
                async with awake_timeout(_QUEUE_SECONDS) if must_wait else nullcontext():
                    await held.enter_async_context(self._free_for[user])
                    waits_for_own_calls = False
                    await held.enter_async_context(self._free)
            except TimeoutError:
                raise (self._over_share(user) if waits_for_own_calls else self._busy()) from None
            self.running += 1
            try:
                yield
            finally:
                self.running -= 1

    def _busy(self) -> UpstreamError:
        return UpstreamError(
            f"The sandbox server is busy: it runs {self._concurrency} calls at once (SANDBOX_CONCURRENCY), "
            f"and up to {self._queue} may wait (SANDBOX_QUEUE). {_TRY_AGAIN}"
        )

    def _over_share(self, user: str) -> UpstreamError:
        return UpstreamError(
            f"Your share of the sandbox server is busy: each user may run {share(self._concurrency, user)} calls at "
            f"once and have {share(self._queue, user)} waiting (half of SANDBOX_CONCURRENCY and SANDBOX_QUEUE). "
            + _TRY_AGAIN
        )
