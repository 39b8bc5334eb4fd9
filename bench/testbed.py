"""A private cluster from tests/testbed."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from bench.peers import ROOT

SSHD = Path("/usr/sbin/sshd")
SLURM = [Path("/usr/sbin", name) for name in ("munged", "slurmctld", "slurmd")]


@dataclass(frozen=True)
class Testbed:
    """The head, node0, and the hosts node1 to nodeN."""

    state: Path
    size: int

    @property
    def agent(self) -> Path:
        return self.state / "agent"

    @property
    def hostfile(self) -> Path:
        return self.state / "hostfile"

    @property
    def on_head(self) -> list[str]:
        """Words to put before a command. It keeps their process id."""
        return [*self._script, "exec"]

    @property
    def _script(self) -> list[str]:
        return ["env", f"TB_STATE={self.state}", str(ROOT / "tests/testbed")]

    def call(self, *words: str) -> str:
        return subprocess.check_output([*self._script, *words], text=True, timeout=120)

    def pids(self, *host: str) -> set[int]:
        return {int(line.split()[0]) for line in self.call("pids", *host).splitlines()}

    def holder(self, host: str) -> Path:
        """The folder in /proc of a process that has the host's namespaces."""
        return Path("/proc", (self.state / "holder" / host).read_text().strip())

    def scratch_folders(self) -> Iterator[Path]:
        """Each host's own TMPDIR and /dev/shm."""
        for index in range(self.size + 1):
            yield self.state / f"node{index}/tmp"
            yield self.holder(f"node{index}") / "root/dev/shm"


def can_start() -> bool:
    """Root in a container may still be refused namespaces."""
    probe = ["unshare", "--net", "--uts", "--ipc", "--mount", "true"]
    return os.geteuid() == 0 and subprocess.run(probe, capture_output=True).returncode == 0


def has_slurm() -> bool:
    return all(path.exists() for path in SLURM)


@contextmanager
def started(size: int, *options: str) -> Iterator[Testbed]:
    with tempfile.TemporaryDirectory(prefix="testbed.", dir="/tmp") as folder:
        testbed = Testbed(Path(folder) / "state", size)
        try:
            testbed.call("up", str(size), *options, *(["--ssh"] if SSHD.exists() else []))
            yield testbed
        finally:
            testbed.call("down")
