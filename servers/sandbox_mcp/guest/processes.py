"""The processes in the sandbox, as its supervisor sees them."""

import os
import signal
import time
from contextlib import suppress

from . import kernel

_EVERY_PROCESS = -1


def read(path: str) -> str:
    """A file of /proc or /sys, or "" where it is gone or forbidden."""
    try:
        descriptor = os.open(path, os.O_RDONLY)  # a file object would cost more than the reading
        try:
            return b"".join(iter(lambda: os.read(descriptor, 1 << 13), b"")).decode(errors="replace")
        finally:
            os.close(descriptor)
    except OSError:
        return ""


def write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)


def set_inspectable(allowed: bool) -> None:
    """Whether processes of the same user may trace this one or open its descriptors."""
    kernel.prctl(kernel.PR_SET_DUMPABLE, int(allowed))


def _state_and_parent(pid: int) -> list[str]:
    return read(f"/proc/{pid}/stat").rpartition(")")[2].split()[:2]


def is_users(pid: int) -> bool:
    """False for pid 1 and what was started from outside, which have no parent here, and for us and our siblings."""
    return _state_and_parent(pid)[1:] not in (["0"], [str(os.getppid())])


def users() -> list[int]:
    return [pid for pid in _pids() if is_users(pid)]


def _pids() -> list[int]:
    """All but pid 1, which is never the user's."""
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and name != "1"]


def send(number: int, pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def freeze_all() -> None:
    """As `freeze`, in one step, where every other process is the user's. Linux also stops a fork that is under way."""
    send(signal.SIGSTOP, [_EVERY_PROCESS])


def freeze() -> None:
    """Stop all of the user's processes, including those that are forked meanwhile."""
    stopped: set[int] = set()
    while running := [pid for pid in _pids() if pid not in stopped and is_users(pid)]:
        send(signal.SIGSTOP, running)
        stopped.update(running)


def thaw() -> None:
    send(signal.SIGCONT, [_EVERY_PROCESS])


def kill_all(spare: int | None = None) -> None:
    freeze()  # first, so that nothing forks into the room that a death makes
    send(signal.SIGKILL, [pid for pid in users() if pid != spare])
    deadline = time.monotonic() + 5
    # The dead children of `spare` are its own to collect.
    while time.monotonic() < deadline and any(
        pid != spare and _state_and_parent(pid) != ["Z", str(spare)] for pid in users()
    ):
        if not reap():
            time.sleep(0.002)


def reap() -> dict[int, int]:
    """Collect dead children and orphans. Gives their exit codes, negative for a signal."""
    codes = {}
    with suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            codes[child[0]] = os.waitstatus_to_exitcode(child[1])
    return codes
