"""A rank's "ready" can overtake what its own process does next."""

from bench import procfs
from job import wait_until


def await_sleep(site, name):
    pids = site.pids(name)
    assert pids, f"no {name} is running"
    wait_until(lambda: all(procfs.status(pid, "State") == "S" for pid in pids))
