"""One timed run of a command, under a time limit."""

import os
import select
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Callable, Iterator

from bench import procfs

Check = Callable[[bytes], bool]


class Failure(Exception):
    """The run does not count."""


@dataclass(frozen=True)
class Command:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    limit: float = 20

    def under(self, *wrapper: str) -> "Command":
        return Command([*wrapper, *self.argv], self.env, self.limit)


class Run:
    def __init__(self, command: Command, scratch: str) -> None:
        self.marker = uuid.uuid4().hex
        self._chunks: list[bytes] = []
        self._errors = f"{scratch}/stderr"
        env = {**os.environ, "TMPDIR": scratch, **command.env, procfs.MARKER: self.marker}
        self._output, theirs = os.pipe()
        with open(self._errors, "wb") as errors:
            self._started = time.perf_counter()
            self._process = subprocess.Popen(command.argv, env=env, stdin=subprocess.DEVNULL,
                                             stdout=theirs, stderr=errors, start_new_session=True)
        os.close(theirs)
        self._exit = os.pidfd_open(self._process.pid)
        self._deadline = self._started + command.limit

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def output(self) -> bytes:
        return b"".join(self._chunks)

    @property
    def errors(self) -> str:
        with open(self._errors, errors="replace") as errors:
            return errors.read()

    @property
    def has_exited(self) -> bool:
        return bool(select.select([self._exit], [], [], 0)[0])

    def read(self) -> bool:
        """False at the end of the output."""
        self._await(self._output)
        self._chunks.append(os.read(self._output, 1 << 16))
        return bool(self._chunks[-1])

    def read_until(self, word: bytes, times: int = 1) -> None:
        while self.output.count(word) < times:
            if not self.read():
                raise Failure("ended early")

    def wait(self) -> int:
        """The status, once the output has ended and the command has exited."""
        while self.read():
            pass
        self._await(self._exit)
        return self._process.wait()

    def finish(self) -> float:
        """The seconds from the start until it had succeeded."""
        status = self.wait()
        seconds = time.perf_counter() - self._started
        if status:
            words = next((line for line in self.errors.splitlines() if line.strip("-= ")), "")
            raise Failure(f"status {status} {words[:100]}".strip())
        return seconds

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        procfs.kill(procfs.marked(self.marker))  # ranks have groups of their own
        self._process.wait()
        os.close(self._output)
        os.close(self._exit)

    def _await(self, descriptor: int) -> None:
        left = self._deadline - time.perf_counter()
        if left <= 0 or not select.select([descriptor], [], [], left)[0]:
            raise Failure("time limit")


@contextmanager
def started(command: Command) -> Iterator[Run]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            run = Run(command, scratch)
        except OSError as error:
            raise Failure(str(error)) from error
        try:
            yield run
        finally:
            run.close()


def checked(command: Command, check: Check) -> tuple[float, bytes]:
    """Seconds and output."""
    with started(command) as run:
        seconds, output = run.finish(), run.output
    if not check(output):
        raise Failure("wrong output")
    return seconds, output


def milliseconds(command: Command, check: Check) -> float:
    return checked(command, check)[0] * 1000


def peak_megabytes(command: Command, check: Check) -> float:
    """Of its largest process. wait4 would count the memory of this program, before the exec."""
    with tempfile.NamedTemporaryFile() as report:
        checked(command.under("/usr/bin/time", "-f", "%M", "-o", report.name), check)
        return int(report.read()) * 1024 / 1e6
