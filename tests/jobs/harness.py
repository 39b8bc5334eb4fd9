"""Runs Bugle in private surroundings, and checks after every run that it left nothing."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from bench import procfs
from bench.peers import BUGLE
from job import Job, stretched, wait_until

PROGRAMS = Path(__file__).parent / "programs"
PROBE = [sys.executable, "-IS", PROGRAMS / "probe.py"]
ROUTED = ["debruijn", "binomial", "radix", "direct"]
FOREIGN = ("BUGLE_", "OMPI_", "PRTE_", "PMI", "SLURM_", "PBS_", "MPIEXEC_", "UCX_", "HYDRA_")


def need(name, present):
    """Skip for want of something, unless BUGLE_MAY_SKIP is set and does not list it."""
    if not present:
        allowed = name in os.environ.get("BUGLE_MAY_SKIP", name).split()
        (pytest.skip if allowed else pytest.fail)(f"needs {name}")


def sh(script):
    return ["sh", "-c", script]


def exporting(variables):
    return [["-x", f"{name}={value}"] for name, value in variables.items()]


def flatten(words):
    return [leaf for word in words
            for leaf in (flatten(word) if isinstance(word, (list, tuple)) else [str(word)])]


def build_client(name, folder, flags):
    if not (folder / name).exists():
        subprocess.run(["gcc", PROGRAMS / f"{name}.c", "-o", folder / name, *flags], check=True)
    return folder / name


def build_pmix_client(name, folder):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "pmix"], text=True)
    return build_client(name, folder, flags.split())


def build_pmi2_client(name, folder):
    need("libpmi2", Path("/usr/include/slurm/pmi2.h").exists())
    return build_client(name, folder, ["-lpmi2"])


def records(job):
    """Lines of NAME=VALUE words, as dictionaries in the order of their "rank"."""
    found = [dict(word.split("=", 1) for word in line.split())
             for line in job.lines if line.startswith("rank=")]
    return sorted(found, key=lambda record: int(record["rank"]))


def assert_greeted(job, hosts):
    """examples/hello.c ran as one job, with rank R on hosts[R]."""
    size = len(hosts)
    assert records(job.succeeds()) == [
        {"rank": str(rank), "size": str(size), "sum": str(sum(range(size))), "host": host,
         "neighbours": str(hosts.count(host))} for rank, host in enumerate(hosts)], str(job)


class Guest:
    """A second user, with no account and no processes, and a folder that it can use."""

    def __init__(self, folder):
        self.folder = folder
        self.uid = 1_000_000 + os.getpid()
        self.prefix = ["setpriv", f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups"]
        os.chown(folder, self.uid, self.uid)

    @contextmanager
    def acting(self):
        """Sockets that are made meanwhile are the guest's."""
        os.seteuid(self.uid)
        try:
            yield
        finally:
            os.seteuid(0)

    def copy(self, program):
        """The build's own folder may be closed to others."""
        return Path(shutil.copy(program, self.folder))


class Site:
    """A user's shell, on this machine or on a testbed's head. Arguments may be nested lists."""

    def __init__(self, folder, testbed=None):
        self.testbed = testbed
        self.launcher, self.options, self.jobs = BUGLE, [], []
        self.may_leave_files = False
        self.kept = set()
        self.hosts = ["node0" if testbed else socket.gethostname()]
        self.work, self.home, self.tmp = folder / "work", folder / "home", folder / "tmp"
        for path in self.work, self.home, self.tmp:
            path.mkdir()
        self.marker = uuid.uuid4().hex
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(FOREIGN)}
        self.env |= {"HOME": str(self.home), "TMPDIR": str(self.tmp), "PWD": str(self.work),
                     "LC_ALL": "C.UTF-8", "TERM": "dumb", procfs.MARKER: self.marker}

    def spread(self, count, slots=128):
        """From now on, deal ranks in turn to so many hosts of the testbed."""
        self.hosts = [f"node{index + 1}" for index in range(count)]
        self.options += ["-H", ",".join(f"{host}:{slots}" for host in self.hosts),
                         "--map-by", "node"]
        return self

    def hosts_of(self, size):
        return [self.hosts[rank % len(self.hosts)] for rank in range(size)]

    def line(self, *arguments):
        """The command line, for use in a shell script."""
        return shlex.join(flatten([self.launcher, self.options, arguments]))

    def spawn(self, *argv, env=None, **settings):
        argv = flatten([self.testbed.on_head if self.testbed else [],
                        "env", "--default-signal", argv])
        self.jobs.append(Job(argv, env=self.env | (env or {}), cwd=self.work,
                             when_done=self._job_done, **settings))
        return self.jobs[-1]

    def start(self, *arguments, **settings):
        """Start Bugle, and keep its input open."""
        return self.spawn(self.launcher, self.options, arguments, **settings)

    def run(self, *arguments, input="", **settings):
        job = self.start(*arguments, **settings)
        if input:
            with suppress(BrokenPipeError):  # a job that reads nothing may be over already
                job.type(input)
        job.close_input()
        return job.finish()

    def command(self, *argv, **settings):
        """Run any command to its end, with no input."""
        job = self.spawn(argv, **settings)
        job.close_input()
        return job.finish()

    def shell(self, script, **settings):
        return self.command("bash", "-c", script, **settings)

    def plan(self, *arguments, **settings):
        return json.loads(self.run("--dry-run", "--json", *arguments, **settings).succeeds().out)

    def probe(self, *arguments, **settings):
        return self.probed(self.run(*arguments, PROBE, **settings))

    @staticmethod
    def probed(job):
        """What each rank of programs/probe.py saw, in rank order."""
        return sorted(map(json.loads, job.succeeds().lines), key=lambda seen: seen["rank"])

    def write(self, name, text):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def script(self, name, text):
        path = self.write(name, f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def wrap_daemons(self, text):
        """From now on, other hosts run this script in place of bugled, which is its "$@"."""
        self.script("wrapped/bin/bugled", f"set -- {BUGLE.with_name('bugled')}\n{text}")
        self.env["BUGLE_MCA_plm_prefix"] = str(self.work / "wrapped")

    def gate(self, name="gate"):
        """A FIFO, at which `read _ <gate` waits for `echo >gate`."""
        os.mkfifo(self.work / name)
        return self.work / name

    def pids(self, *names):
        """This site's live processes on every host: all, or those with one of these names."""
        pids = procfs.marked(self.marker) | (self.testbed.pids() if self.testbed else set())
        return {pid for pid in pids if not names or procfs.status(pid, "Name") in names}

    def pid_on(self, host, name):
        """A child bears its parent's name until its exec, and is passed over."""
        named = {pid for pid in self.testbed.pids(host) if procfs.status(pid, "Name") == name}
        parents = {pid: int(procfs.status(pid, "PPid") or 0) for pid in named}
        [pid] = (pid for pid, parent in parents.items() if parent and parent not in named)
        return pid

    def files(self):
        folders = [self.tmp, *(self.testbed.scratch_folders() if self.testbed else [])]
        return [path for folder in folders for path in folder.iterdir()]

    @contextmanager
    def keeping(self):
        """The processes and files that appear meanwhile may stay."""
        self.kept = None
        yield
        self.kept = self.pids() | set(self.files())

    def assert_clean(self):
        deadline = time.monotonic() + stretched(3)
        while pids := self.pids() - self.kept:
            left = {pid: procfs.read(pid, "cmdline").replace("\0", " ") for pid in pids}
            assert time.monotonic() < deadline, f"{left} were left by {self.jobs[-1]}"
            procfs.await_exit(pids, deadline - time.monotonic())
        files = set(self.files()) - self.kept
        assert self.may_leave_files or not files, f"files were left by {self.jobs[-1]}"

    def close(self):
        """Leave nothing for the next test to be blamed for."""
        for job in self.jobs:
            job.abandon()
        while pids := self.pids():
            procfs.kill(pids)
        for path in self.files():
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _job_done(self):
        if self.kept is not None and all(job.status is not None for job in self.jobs):
            self.assert_clean()


class SlurmSite(Site):
    """A shell from which srun, salloc and sbatch work."""

    def ask(self, *argv):
        """The output of one of Slurm's own commands, which may run beside a job."""
        return self.testbed.call("exec", *flatten(argv))

    def files(self):
        """Slurm's PMIx plugin removes its own folder only after srun has returned."""
        return [path for path in super().files() if not path.name.startswith("spmix_appdir")]

    def close(self):
        self.ask("scancel", "--me")
        super().close()
        self.await_idle()

    def await_idle(self):
        """A job's nodes are busy for a moment after srun returns, so the next would get others."""
        wait_until(lambda: self.ask("sinfo", "--noheader", "--format=%t").split() == ["idle"], 60)
