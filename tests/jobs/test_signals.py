"""Signals sent to Bugle reach the ranks."""

import signal
import sys

import pytest

from harness import sh
from job import stretched

# The handler's sleep stands for the saving of its work.
HANDLER = """
import os, signal, sys, time
def handle(number, _):
    os.write(1, f"got {signal.Signals(number).name}\\n".encode())
    if sys.argv[1] == "save":
        time.sleep(2.5)
        os.write(1, b"saved\\n")
        os._exit(0)
for name in sys.argv[2:]:
    signal.signal(signal.Signals[name], handle)
os.write(1, b"ready\\n")
while True:
    time.sleep(0.1)  # Python puts off a signal that comes just before a sleep until its end"""


def start_handlers(site, action, *names):
    """Each handler is a rank's child, so that only a signal to the group can reach it."""
    job = site.start("-n", 2, sh('trap : TERM INT HUP USR1 USR2; "$@"; exit'), "sh",
                     sys.executable, "-c", HANDLER, action, names)
    job.wait_for("ready", 2)
    return job


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_ranks_have_time_to_save_their_work(anywhere, name):
    job = start_handlers(anywhere, "save", name)
    job.signal(signal.Signals[name])
    assert job.finish().status == 128 + signal.Signals[name]
    assert job.lines == sorted([f"got {name}", "ready", "saved"] * 2)


def test_a_second_signal_kills_at_once(anywhere):
    job = start_handlers(anywhere, "stay", "SIGTERM")
    job.signal(signal.SIGTERM)
    job.wait_for("got SIGTERM", 2)
    sent_at = job.elapsed
    job.signal(signal.SIGTERM)
    assert job.finish().status == 128 + signal.SIGTERM
    assert job.seconds - sent_at < stretched(1.9)


def test_ranks_are_killed_after_thirty_seconds(local):
    job = start_handlers(local, "stay", "SIGTERM")
    sent_at = job.elapsed
    job.signal(signal.SIGTERM)
    assert job.finish().status == 128 + signal.SIGTERM
    assert 29.5 < job.seconds - sent_at < 30 + stretched(5)


def test_user_signals_are_passed_on_and_end_nothing(anywhere):
    job = start_handlers(anywhere, "stay", "SIGUSR1", "SIGUSR2")
    for name, times in ("SIGUSR1", 2), ("SIGUSR2", 2), ("SIGUSR1", 4):
        job.signal(signal.Signals[name])
        job.wait_for(f"got {name}", times)
    job.signal(signal.SIGTERM)
    assert job.finish().status == 128 + signal.SIGTERM


def test_a_signal_reaches_a_rank_while_the_others_are_being_started(local):
    """The rank itself asks for it. The others ignore it, as Bugle was started to."""
    first = ["env", "--default-signal=USR1", sh(
        "trap 'echo got; exit' USR1; kill -USR1 $LAUNCHER; while :; do :; done")]
    line = local.line("-n", 1, first, ":", "-n", 100, "true")
    assert local.shell(f"trap '' USR1; LAUNCHER=$$ exec {line}").succeeds().lines == ["got"]


def test_a_signal_ends_a_launch_that_waits_for_a_host(head):
    agent = head.script("agent", f"echo >{head.gate()}; exec sleep 600")
    job = head.start("--mca", "plm_ssh_agent", agent, "-H", "node1", "true")
    head.shell("read _ <gate")
    job.signal(signal.SIGINT)
    assert job.finish().status == 128 + signal.SIGINT
