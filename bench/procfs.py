"""What Linux says about processes."""

import os
import select
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Iterable

MARKER = "LAUNCHED_FOR"


def read(pid: int, name: str) -> str:
    """A file of /proc/PID, or nothing if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""


def status(pid: int, key: str) -> str:
    """The first word of a line of /proc/PID/status."""
    for line in read(pid, "status").splitlines():
        if line.startswith(f"{key}:"):
            return line.split()[1]
    return ""


def peak_megabytes(pid: int) -> float:
    return int(status(pid, "VmHWM")) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    fields = read(pid, "stat").rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def wakeups(pid: int) -> int:
    threads = os.listdir(f"/proc/{pid}/task")
    return sum(int(status(int(thread), "voluntary_ctxt_switches")) for thread in threads)


def all_pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def marked(value: str) -> set[int]:
    """The processes that were started with MARKER=value in their environment."""
    return {pid for pid in all_pids() if f"{MARKER}={value}\0" in read(pid, "environ")}


def await_exit(pids: Iterable[int], seconds: float) -> None:
    """Return when all have ended, or when the time is up."""
    deadline = time.monotonic() + seconds
    for pid in pids:
        with suppress(ProcessLookupError):
            handle = os.pidfd_open(pid)
            poll = select.poll()
            poll.register(handle, select.POLLIN)
            poll.poll(max(0, deadline - time.monotonic()) * 1000)
            os.close(handle)


def kill(pids: set[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    await_exit(pids, 5)
