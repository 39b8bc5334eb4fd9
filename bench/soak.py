"""Launch many jobs on a testbed, kill a part of some, and check how each one ends."""

import argparse
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Callable, Optional

from bench import procfs, run, testbed
from bench.peers import ROOT, Library
from bench.run import Command, Failure
from bench.workshop import ACROSS_HOSTS, greeted, launch

HOSTS = 8
LIMIT_SECONDS, CLEANING_SECONDS = 60, 8  # beyond any delay that load explains
VICTIMS = ["rank", "keeper", "daemon", "agent", "launcher"]

# Meets in three fences, leaves a child behind for a moment, and prints what hello.c prints.
SHELL_RANK = """
    ask() { echo "cmd=$*" >&$PMI_FD; read _ <&$PMI_FD || exit; }
    ask init pmi_version=1 pmi_subversion=1
    for _ in 1 2 3; do sleep 0.01; ask barrier_in; done
    ask finalize; sleep 0.02 &
    echo "rank=$BUGLE_RANK size=$BUGLE_SIZE sum=$((BUGLE_SIZE * (BUGLE_SIZE - 1) / 2)) " """


@dataclass(frozen=True)
class Shape:
    """What decides how long a job of eight ranks takes."""

    hosts: int
    over_ssh: bool
    library: Optional[str]


class Soak:
    def __init__(self, cluster: testbed.Testbed, folder: Path) -> None:
        self.cluster, self.folder = cluster, folder
        self.libraries: dict[str, Library] = {each.name: each for each in ACROSS_HOSTS}
        self.seconds_of = cache(self.time)
        holders = [cluster.holder(f"node{index}") for index in range(cluster.size + 1)]
        self.holders = {int(holder.name) for holder in holders}
        self.networks = {os.readlink(holder / "ns/net") for holder in holders}

    def true(self, _: random.Random) -> str:
        self.succeed(launch(None, "-n", 64, "/bin/true"), lambda output: not output)
        return "succeeded"

    def mpi(self, chance: random.Random) -> str:
        shape = Shape(HOSTS, chance.random() < 0.1, chance.choice(list(self.libraries)))
        self.succeed(self.job(shape, chance), greeted(8))
        return f"succeeded with {shape.library}"

    def kill(self, chance: random.Random) -> str:
        role = chance.choice(VICTIMS)
        hosts = 4 if role in ("daemon", "agent") else chance.choice([0, 4, 4])
        shape = Shape(hosts, hosts > 0 and chance.random() < 0.15,
                      chance.choice(list(self.libraries)) if chance.random() < 0.3 else None)
        command, delay = self.job(shape, chance), chance.random() * self.seconds_of(shape)
        story = f"the {role} was killed after {delay:.3f} s of {shape}"
        try:
            with run.started(self.on_head(command)) as job:
                time.sleep(delay)
                was_hit = self.strike(job, role, chance)
                return self.judge(job, role if was_hit else "nobody")
        except Failure as failure:
            raise Failure(f"{failure}; {story}") from failure

    def judge(self, job: run.Run, role: str) -> str:
        """A daemon, keeper or agent may die harmlessly once its ranks have finished."""
        status = job.wait()
        if status == 0 and (role == "rank" or not greeted(8)(job.output)):
            raise Failure("status 0 for a failed job")
        if status != 0 and role != "launcher" and (role == "nobody" or "bugle: " not in job.errors):
            raise Failure(f"status {status} unexplained: {job.errors[-200:]!r}")
        self.check_clean()
        return f"{role} killed, status {status}"

    def job(self, shape: Shape, chance: random.Random) -> Command:
        options: list[object] = [
            "--mca", "routed", chance.choice(["debruijn", "binomial", "radix", "direct"]),
            "--mca", "plm_ssh_fan_out", chance.choice([2, 64]),
            "--mca", "plm_ssh_agent", "ssh" if shape.over_ssh else self.cluster.agent, "-n", 8]
        if shape.hosts:
            options += ["-H", f"node[1-{shape.hosts}]:{8 // shape.hosts}"]
        if shape.library is None:
            return launch(None, *options, "bash", "-c", SHELL_RANK)
        library = self.libraries[shape.library]
        return launch(None, *options, library.build(ROOT / "examples/hello.c", self.folder),
                      env=library.testbed_environment)

    def time(self, shape: Shape) -> float:
        return self.succeed(self.job(shape, random.Random(0)), greeted(8))

    def on_head(self, command: Command) -> Command:
        return Command([*self.cluster.on_head, *command.argv],
                       command.env | {"TMPDIR": "/run/tmp"}, LIMIT_SECONDS)

    def succeed(self, command: Command, check: run.Check) -> float:
        with run.started(self.on_head(command)) as job:
            seconds = job.finish()
            if not check(job.output) or "bugle: " in job.errors:
                raise Failure(f"wrong output: {job.errors[-200:]!r}")
            self.check_clean()
        return seconds

    def strike(self, job: run.Run, role: str, chance: random.Random) -> bool:
        """Kills one of that role as soon as there is one. False if the job ends first."""
        while not job.has_exited:
            if pids := sorted(pid for pid in self.pids() if role_of(pid) == role):
                if kill_alive(chance.choice(pids)):
                    return True
            time.sleep(0.001)
        return False

    def pids(self) -> set[int]:
        """As the testbed's own command, but quick enough to aim with."""
        found = set()
        for pid in procfs.all_pids() - self.holders:
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/ns/net") in self.networks:
                    found.add(pid)
        return {pid for pid in found if procfs.status(pid, "Name") not in ("sshd", "")}

    def files(self) -> list[Path]:
        return [path for folder in self.cluster.scratch_folders() for path in folder.iterdir()]

    def check_clean(self) -> None:
        deadline = time.monotonic() + CLEANING_SECONDS
        while (pids := self.pids()) and time.monotonic() < deadline:
            procfs.await_exit(pids, deadline - time.monotonic())
        if pids:
            raise Failure(f"orphans: {[procfs.status(pid, 'Name') for pid in pids]}")
        if files := [each for path in self.files() for each in (path, *path.rglob("*"))]:
            raise Failure(f"files were left: {' '.join(map(str, files))}")

    def sweep(self) -> None:
        while pids := self.pids():
            procfs.kill(pids)
        for path in self.files():
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def role_of(pid: int) -> Optional[str]:
    """A process that has just been forked has its parent's name, but not its role."""
    name, parent, group = (procfs.status(pid, key) for key in ("Name", "PPid", "NSpgid"))
    parents_name = procfs.status(int(parent or 0), "Name")
    if name == parents_name:
        return None
    if name == "bash" or name.startswith("hello."):
        # A login's shell leads its group too.
        return "rank" if group == str(pid) and parents_name == "bugle-keeper" else None
    return {"bugle": "launcher", "bugled": "daemon", "bugle-keeper": "keeper", "ssh": "agent",
            "agent": "agent"}.get(name)


def kill_alive(pid: int) -> bool:
    """It is stopped first, because a signal to a process that is exiting changes nothing."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGSTOP)
        while (state := procfs.status(pid, "State")) in ("R", "S", "D"):
            time.sleep(0.0005)
        os.kill(pid, signal.SIGKILL)
        return state == "T"
    return False


def repeat(soak: Soak, trial: Callable[[random.Random], str], seeds: range) -> int:
    """Prints each fault and a tally, and gives the number of faults."""
    tally: Counter[str] = Counter()
    for seed in seeds:
        try:
            tally[trial(random.Random(seed))] += 1
        except Failure as failure:
            tally["FAULT"] += 1
            print(f"FAULT: --{trial.__name__} 1 --seed {seed}: {failure}", flush=True)
            soak.sweep()
    for outcome, count in sorted(tally.items()):
        print(f"{trial.__name__}: {count} × {outcome}", flush=True)
    return tally["FAULT"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.soak", description=__doc__)
    for name, what in [("true", "launches of -n 64 /bin/true"),
                       ("mpi", f"MPI jobs across {HOSTS} hosts"),
                       ("kill", "jobs with a kill at a random moment")]:
        parser.add_argument(f"--{name}", type=int, default=0, metavar="N", help=what)
    parser.add_argument("--seed", type=int, default=1, help="of the first job of each kind")
    arguments = parser.parse_args()
    if arguments.true + arguments.mpi + arguments.kill <= 0:
        parser.error("give a count to --true, --mpi or --kill")
    with testbed.started(HOSTS) as cluster, TemporaryDirectory() as folder:
        soak = Soak(cluster, Path(folder))
        faults = [repeat(soak, trial, range(arguments.seed, arguments.seed + count))
                  for trial, count in [(soak.true, arguments.true), (soak.mpi, arguments.mpi),
                                       (soak.kill, arguments.kill)]]
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
