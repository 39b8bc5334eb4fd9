"""One running command, with a deadline, and what it has printed."""

import fcntl
import os
import pty
import re
import select
import subprocess
import termios
import time
from pathlib import Path

import pytest

from sanitizers import SANITIZED


def stretched(seconds):
    """A time limit: as given where there are CPUs to spare, and up to four times that if not."""
    last_minute, _, _, just_now, *_ = re.split("[ /]", Path("/proc/loadavg").read_text())
    crowding = max(float(last_minute), int(just_now)) / len(os.sched_getaffinity(0))
    return seconds * min(max(crowding, 2 if SANITIZED else 1), 4)


def wait_until(condition, seconds=30):
    """For the few states that Linux announces to nobody but a parent."""
    deadline = time.monotonic() + stretched(seconds)
    while not condition():
        assert time.monotonic() < deadline, "the awaited state never came"
        time.sleep(0.01)


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Job:
    def __init__(self, argv, *, env, cwd, when_done, limit=None, terminal=False):
        self.argv, self.when_done = argv, when_done
        self.stdout, self.stderr = bytearray(), bytearray()
        self.status = self.seconds = None
        self.started = time.monotonic()
        self.deadline = self.started + stretched(limit or 60)
        if terminal:
            self.input, theirs = pty.openpty()
            termios.tcsetwinsize(theirs, (24, 200))
            self.streams = {os.dup(self.input): self.stdout}
            ends = [theirs, os.dup(theirs), os.dup(theirs)]
        else:
            (stdin, self.input), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
            self.streams = {out: self.stdout, err: self.stderr}
            ends = [stdin, stdout, stderr]
        self.process = subprocess.Popen(
            argv, env=env, cwd=cwd, stdin=ends[0], stdout=ends[1], stderr=ends[2],
            start_new_session=True, preexec_fn=take_terminal if terminal else None)
        for end in ends:
            os.close(end)

    def __repr__(self):
        return (f"{' '.join(self.argv)}\nstatus: {self.status}\n"
                f"stdout: {self.out[-2000:]}\nstderr: {self.err[-2000:]}")

    @property
    def out(self):
        return self.stdout.decode(errors="replace")

    @property
    def err(self):
        return self.stderr.decode(errors="replace")

    @property
    def lines(self):
        """Sorted, because ranks print in any order."""
        return sorted(self.out.splitlines())

    @property
    def messages(self):
        return [line for line in self.err.splitlines() if line.startswith("bugle: ")]

    @property
    def elapsed(self):
        return time.monotonic() - self.started

    def type(self, text):
        os.write(self.input, text.encode())

    def close_input(self):
        if self.input is not None:
            os.close(self.input)
            self.input = None

    def signal(self, number):
        self.process.send_signal(number)

    def wait_for(self, pattern, times=1):
        """Read until the pattern has appeared so often, on either stream; return the matches."""
        while len(found := re.findall(pattern, self.out + self.err)) < times:
            assert self.streams, f"ended without printing {pattern!r}: {self}"
            self._read(awaited=repr(pattern))
        return found

    def finish(self):
        while self.streams:
            self._read(awaited="the end")
        self.status = self.process.wait(max(1, self.deadline - time.monotonic()))
        self.seconds = self.elapsed
        self.close_input()
        self.when_done()
        return self

    def succeeds(self):
        """With status 0, and not a word from Bugle."""
        assert self.finish().status == 0 and not self.messages, str(self)
        return self

    def fails(self, status, *facts):
        """With this status, and one message that holds all the facts."""
        assert self.finish().status == status and len(self.messages) == 1, str(self)
        for fact in facts:
            assert re.search(rf"(?<!\w){re.escape(str(fact))}(?!\w)", self.messages[0]), str(self)
        return self

    def abandon(self):
        self.process.kill()
        self.process.wait()
        self.close_input()
        while self.streams:
            os.close(self.streams.popitem()[0])

    def _read(self, awaited):
        left = self.deadline - time.monotonic()
        poll = select.poll()  # select cannot cope with a test that holds many descriptors
        for stream in self.streams:
            poll.register(stream, select.POLLIN)
        ready = poll.poll(left * 1000) if left > 0 else []
        if not ready:
            pytest.fail(f"gave up waiting for {awaited}: {self}")
        for stream, _ in ready:
            try:
                data = os.read(stream, 1 << 16)
            except OSError:  # how a terminal says that it has ended
                data = b""
            self.streams[stream] += data
            if not data:
                del self.streams[stream]
                os.close(stream)
