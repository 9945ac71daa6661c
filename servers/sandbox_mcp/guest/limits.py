"""Memory, process and file limits: noticing the ones that the kernel enforces, and enforcing the rest."""

import os
import resource
import sys
from collections.abc import Sequence
from contextlib import suppress

from . import kernel
from .processes import read, users, write
from .wire import Message

_CGROUP = "/sys/fs/cgroup"
WRITABLE = ("/workspace", "/tmp", "/dev/shm")


def _field(text: str, name: str) -> int:
    """The number on the line that starts with `name`, which is never the first line."""
    words = text.partition(f"\n{name}")[2].split(maxsplit=1)
    return int(words[0]) if words else 0


class Limits:
    def __init__(self, config: Message) -> None:
        self._config = config
        self.own_kernel: bool = config["own_kernel"]  # as under gVisor
        cap = (read(f"{_CGROUP}/memory.max") or read(f"{_CGROUP}/memory/memory.limit_in_bytes")).strip()
        self._events = _join_cgroup(config.get("cgroup", ()))
        in_cgroup = self._events is not None or (cap.isdigit() and int(cap) <= config["memory"])
        if in_cgroup and self._events is None:
            self._events = _open_events()
        # At the limit, gVisor and pods on cgroup v2 die whole. Acting sooner saves the files and names the cause.
        kills_us_too = self.own_kernel or read(f"{_CGROUP}/memory.oom.group").strip() == "1"
        self._watched_memory: float = 0  # none where the kernel's limit is enough
        if kills_us_too:
            self._watched_memory = config["memory"] * 0.8
        elif not in_cgroup:
            self._watched_memory = config["memory"]

    def apply(self) -> None:
        """Called in a new worker."""
        if numpy_random := sys.modules.get("numpy.random"):
            numpy_random.seed()  # a fork seeds `random` anew, but every sandbox would have the template's numpy state
        with suppress(OSError):
            write("/proc/self/oom_score_adj", "1000")
        if os.getppid() != 1:  # pid 1 is out of reach by itself, and any other supervisor is not
            with suppress(OSError):
                kernel.confine_signals()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if count := self._config.get("processes"):
            resource.setrlimit(resource.RLIMIT_NPROC, (count, count))
        # Pods have a writable file on the node's disk, /dev/termination-log.
        resource.setrlimit(resource.RLIMIT_FSIZE, (self._config["memory"],) * 2)
        if self._watched_memory:
            # A backstop for what outruns the polling. It counts untouched stacks and buffers, hence the margin.
            data = self._config["memory"] + (1 << 30)
            resource.setrlimit(resource.RLIMIT_DATA, (data, data))

    def oom_kills(self) -> int:
        if self._events is None:
            return 0
        return _field(os.pread(self._events, 4096, 0).decode(), "oom_kill ")

    def over_memory(self) -> bool:
        if not self._watched_memory:
            return False
        bytes_left = self._watched_memory - sum(
            (s.f_blocks - s.f_bfree) * s.f_frsize for s in map(os.statvfs, WRITABLE)
        )
        resident = {pid: _field(read(f"/proc/{pid}/status"), "VmRSS:") for pid in users()}
        if sum(resident.values()) * 1024 <= bytes_left:
            return False
        # RSS counts shared pages once for each process. The true figure is slow, so it comes second.
        return sum(_private_kb(pid) or size for pid, size in resident.items()) * 1024 > bytes_left

    def excess_files(self) -> int:
        """For Podman, pods and bubblewrap's own mounts, where the kernel can't be told to cap their number."""
        most = max(stats.f_files - stats.f_ffree for stats in map(os.statvfs, WRITABLE))
        return max(most - int(self._config["inodes"]), 0)


def _join_cgroup(descriptors: Sequence[int]) -> int | None:
    """Given the file that counts kills for memory, then those to join by. Returns the first, once we are in."""
    if not descriptors:
        return None
    events, *entrances = descriptors
    try:
        for entrance in entrances:
            os.write(entrance, b"0")
    except OSError:
        return None
    finally:
        for entrance in entrances:
            os.close(entrance)
    return events


def _open_events() -> int | None:
    """A container's file that counts kills for memory, on cgroup v2 or v1."""
    for name in ("memory.events", "memory/memory.oom_control"):
        with suppress(OSError):
            return os.open(f"{_CGROUP}/{name}", os.O_RDONLY)
    return None


def _private_kb(pid: int) -> int:
    rollup = read(f"/proc/{pid}/smaps_rollup")
    return _field(rollup, "Pss:") - _field(rollup, "Pss_File:")
