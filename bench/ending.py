"""The races of ending a job: from the cause until the launcher has exited and no rank is left."""

import os
import signal
import time
from functools import partial
from typing import Callable, Iterator, Optional

from bench import procfs, run
from bench.peers import Library
from bench.race import Contestant, Race
from bench.run import Command
from bench.workshop import ACROSS_HOSTS, Workshop, against_all, launch, launch_by_agent

Start = Callable[..., Command]


def until_the_end(command: Command, ranks: int, to_a_rank: bool) -> float:
    """Each rank says "ready" and its process id. Then one is cued, or the launcher terminated."""
    with run.started(command) as job:
        job.read_until(b"ready", times=ranks)
        pids = [int(line.split()[1]) for line in job.output.splitlines() if b"ready" in line]
        started = time.perf_counter()
        os.kill(*((pids[-1], signal.SIGRTMIN) if to_a_rank else (job.pid, signal.SIGTERM)))
        job.wait()
        procfs.await_exit(pids, seconds=5)
        milliseconds = (time.perf_counter() - started) * 1000
        if any(procfs.status(pid, "State") not in ("", "Z") for pid in pids):
            raise run.Failure("ranks were left")
        return milliseconds


def teardown(where: str, ranks: int, start: Start) -> Race:
    def trial(peer: Optional[Library]) -> float:
        command = start(peer, "sh", "-c", "echo ready $$; exec sleep 60")
        return until_the_end(command, ranks, to_a_rank=False)
    return against_all(f"teardown/{where}", "ms", trial, {})


def abort(shop: Workshop, where: str, ranks: int, start: Start, library: Library) -> Race:
    def trial(peer: Optional[Library] = None) -> float:
        command = start(peer, shop.program("bench/abort.c", library),
                        env=library.testbed_environment)
        return until_the_end(command, ranks, to_a_rank=True)
    return Race(f"abort/{where}/{library.name}", "ms", trial,
                [Contestant(library.launcher_name, partial(trial, library))])


def races(shop: Workshop, where: str, ranks: int, start: Start) -> Iterator[Race]:
    yield teardown(where, ranks, start)
    yield from (abort(shop, where, ranks, start, library) for library in ACROSS_HOSTS)


def on_one_host(shop: Workshop) -> Iterator[Race]:
    return races(shop, "local", 16,
                 lambda peer, *words, env=None: launch(peer, "-n", 16, *words, env=env))


def by_agent(shop: Workshop) -> Iterator[Race]:
    return races(shop, "hosts", 16,
                 lambda peer, *words, env=None: launch_by_agent(shop, peer, 16, *words, env=env))
