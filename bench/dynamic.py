"""The races of spawning and of standing daemons."""

import os
import shlex
from functools import cached_property, partial
from typing import Iterator, Optional

from bench import procfs, run, targets
from bench.peers import BUGLE, OMPI4, OMPI5, PEER_ENVIRONMENT, Library
from bench.race import Contestant, Race
from bench.run import Command
from bench.workshop import Workshop, launch

HOSTS, SLOTS, CLIENTS = 4, 16, 16
FOUR_HOSTS = ["-n", str(HOSTS), "--map-by", "node"]


def prrte(program: str) -> list[str]:
    """Unlike mpirun, they do not read Open MPI's variable for running as root."""
    return [str(OMPI5.launcher.with_name(program)), "--allow-run-as-root"]


class Standing:
    """One allocation, and in it each launcher's standing daemons, started when first asked for."""

    def __init__(self, shop: Workshop) -> None:
        self.shop = shop

    @cached_property
    def allocation(self) -> list[str]:
        return self.shop.allocate(HOSTS, tasks=SLOTS)

    @cached_property
    def bugle_dvm(self) -> run.Run:
        start = shlex.join([f"{BUGLE}-dvm", "start", f"{self.shop.folder}/dvm"])
        return self.keep("sh", "-c", f"{start} && echo ready && exec sleep infinity")

    @cached_property
    def prte(self) -> run.Run:
        return self.keep(*prrte("prte"), "--report-uri", f"{self.shop.folder}/uri")

    def keep(self, *argv: str) -> run.Run:
        command = Command([*self.allocation, *argv], PEER_ENVIRONMENT)
        kept = self.shop.enter_context(run.started(command))
        kept.read_until(b"ready")
        return kept

    def bugle(self) -> list[str]:
        _ = self.bugle_dvm
        return [str(BUGLE), "--dvm", f"{self.shop.folder}/dvm"]

    def prun(self) -> list[str]:
        _ = self.prte
        return [*prrte("prun"), "--dvm-uri", f"file:{self.shop.folder}/uri", "--stdin", "none"]

    def each(self, launcher: list[str], ranks: int, jobs: int, clients: int,
             limit: float = 20) -> float:
        """Milliseconds for each of so many jobs, whose ranks print their job's number."""
        script = f"seq {jobs} | xargs -P {clients} -n 1 {shlex.join(launcher)} /bin/echo"
        command = Command([*self.allocation, "sh", "-c", script], PEER_ENVIRONMENT, limit)
        expected = sorted(b"%d" % (job + 1) for job in range(jobs) for _ in range(ranks))
        return run.milliseconds(command, lambda out: sorted(out.split()) == expected) / jobs

    def footprints(self) -> dict[int, tuple[float, int]]:
        """Megabytes and descriptors of each standing process, on every host."""
        return {pid: (int(procfs.status(pid, "RssAnon")) * 1024 / 1e6,
                      len(os.listdir(f"/proc/{pid}/fd")))
                for pid in procfs.marked(self.bugle_dvm.marker)
                if procfs.status(pid, "Name").startswith("bugle")}

    @cached_property
    def growth(self) -> list[float]:
        """The most that any of them gains in each, from the 1,000th job to the 100,000th."""
        footprints = []
        for jobs in 1000, 99_000:
            self.each([*self.bugle(), "-n", "1"], 1, jobs, CLIENTS, limit=jobs / 10)
            footprints.append(self.footprints())
        before, after = footprints
        if len(before) <= HOSTS or before.keys() != after.keys():
            raise run.Failure("the standing processes are not the same ones")
        return [max(after[pid][part] - before[pid][part] for pid in before) for part in (0, 1)]


def on_standing_daemons(shop: Workshop) -> Iterator[Race]:
    dvm, srun = Standing(shop), ["srun", "--overlap"]
    in_turn = partial(dvm.each, ranks=HOSTS, jobs=10, clients=1)
    peers = [Contestant("srun", partial(in_turn, [*srun, f"-N{HOSTS}", f"-n{HOSTS}"]),
                        targets.ON_DVM_TO_SRUN)]
    if OMPI5.installed:
        # Now and then prun hangs after a short job.
        peers.append(Contestant("prun", lambda: in_turn([*dvm.prun(), *FOUR_HOSTS], limit=3),
                                targets.ON_DVM_TO_PRUN))
    yield Race("dvm/in-turn", "ms", lambda: in_turn([*dvm.bugle(), *FOUR_HOSTS]), peers)

    at_once = partial(dvm.each, ranks=1, jobs=10 * CLIENTS, clients=CLIENTS)
    yield Race("dvm/at-once", "ms", lambda: at_once([*dvm.bugle(), "-n", "1"]),
               [Contestant("srun", partial(at_once, [*srun, "-N1", "-n1"]),
                           targets.ON_DVM_TO_SRUN)])
    yield Race("dvm/growth/memory", "MB", lambda: dvm.growth[0],
               ceiling=targets.DVM_GROWTH_MEGABYTES)
    yield Race("dvm/growth/descriptors", "files", lambda: dvm.growth[1],
               ceiling=targets.DVM_GROWTH_DESCRIPTORS)


def spawning(shop: Workshop) -> Iterator[Race]:
    def trial(library: Library, peer: Optional[Library] = None) -> float:
        command = launch(peer, "-host", "node1,node2,node3,node4", "-n", 1,
                         shop.program("tests/jobs/programs/spawn.c", library), "greet", 3,
                         env=library.dynamic_environment)
        return run.milliseconds(command.under(*shop.cluster.on_head),
                                lambda output: output.count(b" size=4 sum=6 ") == 4)

    for library in OMPI4, OMPI5:
        if library.installed:
            yield Race(f"spawn/{library.name}", "ms", partial(trial, library), [
                Contestant(library.launcher_name, partial(trial, library, library),
                           targets.SPAWN)])
