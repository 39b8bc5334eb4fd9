"""What a running job's daemons cost, and what they expose."""

import ipaddress
import re
import subprocess
import time
from pathlib import Path

import pytest

from bench import procfs
from harness import sh
from job import wait_until


def start_waiting(site, ranks, *options):
    """The job ends when its input does."""
    job = site.start("--stdin", "all", options, "-n", ranks, sh("echo ready; exec cat"))
    job.wait_for("ready", ranks)
    return job


def is_asleep(pid):
    return all(procfs.status(thread.name, "State") == "S"
               for thread in Path(f"/proc/{pid}/task").iterdir())


def end(job):
    job.close_input()
    job.succeeds()


@pytest.mark.unsanitized("a sanitizer's own memory is most of the footprint")
def test_a_daemon_with_64_ranks_is_small_and_idle(anywhere):
    job = start_waiting(anywhere, 64 * len(anywhere.hosts))
    ours = anywhere.pids("bugle", "bugled", "bugle-keeper")
    assert len(ours) >= 2 * len(anywhere.hosts)
    wait_until(lambda: all(map(is_asleep, ours)))  # the launch's last work is done
    before = {pid: (procfs.cpu_seconds(pid), procfs.wakeups(pid)) for pid in ours}
    time.sleep(1)  # the span that is measured
    for pid, (seconds, wakeups) in before.items():
        assert procfs.cpu_seconds(pid) - seconds < 0.015
        assert procfs.wakeups(pid) - wakeups <= 10
        assert procfs.peak_megabytes(pid) < 20
    end(job)


def test_a_job_on_one_host_listens_on_loopback_only(local):
    job = start_waiting(local, 2)
    ours = local.pids()
    sockets = subprocess.check_output(["ss", "-Hltunp"], text=True).splitlines()
    addresses = [line.split()[4].rpartition(":")[0].strip("[]") for line in sockets
                 if ours & set(map(int, re.findall(r"pid=(\d+)", line)))]
    assert addresses, "the PMIx server listens"
    assert all(text != "*" and ipaddress.ip_address(text).is_loopback for text in addresses)
    end(job)


def test_the_session_folder_is_private(local):
    job = start_waiting(local, 1)
    assert {path.stat().st_mode & 0o077 for path in local.files()} == {0}
    end(job)
