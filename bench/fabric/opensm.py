"""The real OpenSM, on a fabric that ibsim simulates."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

from bench.fabric.topology import read_topology
from bench.run import Failure

Process = subprocess.Popen[bytes]

SECONDS = 600
LOG_ERRORS_INFO_AND_TABLES = "0x43"


def is_available() -> bool:
    """ibsim listens on abstract sockets with fixed names, so it needs a network namespace."""
    return os.geteuid() == 0 and all(map(shutil.which, ("opensm", "ibsim", "ibsim-run")))


def await_condition(holds: Callable[[], bool], process: Process, what: str) -> None:
    deadline = time.monotonic() + SECONDS
    while not holds():
        if process.poll() is not None or time.monotonic() > deadline:
            raise Failure(f"{what} did not come up")
        time.sleep(0.02)


@contextmanager
def running(argv: list[str], folder: Path, name: str) -> Iterator[Process]:
    # With an empty cache, OpenSM keeps the LIDs that it finds on the ports.
    env = os.environ | {name: str(folder)
                        for name in ("OSM_CACHE_DIR", "OSM_TMP_DIR", "LD_LIBRARY_PATH")}
    with open(folder / f"{name}.out", "w") as out, subprocess.Popen(
            argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out) as process:
        try:
            yield process
        finally:
            process.kill()


@dataclass(frozen=True)
class Subnet:
    """OpenSM leaves its log and its dumps in `folder`."""

    folder: Path
    inside: list[str]  # words that run a command as one of the simulated nodes
    lmc: int

    @property
    def log(self) -> str:
        path = self.folder / "opensm.log"
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def tables(self) -> Path:
        return self.folder / "opensm-lfts.dump"

    def sweep(self, engine: str, *options: str, config: str = "") -> None:
        """Route once, with that engine and no other."""
        with self._opensm(engine, ["--once", *options], config) as process:
            process.wait(SECONDS)
        self._require_engine(engine)

    def timed_sweep(self, engine: str, *options: str) -> float:
        """The engine's CPU seconds."""
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-I/usr/include/infiniband", "-o",
                        self.folder / "libtimer.so", Path(__file__).with_name("engine_timer.c")],
                       check=True)
        self.sweep(engine, *options, config="event_plugin_name timer\n")
        return float(re.findall(r"engine CPU seconds (\S+)", self.log)[0])

    @contextmanager
    def managed(self, engine: str, *options: str) -> Iterator[None]:
        """OpenSM stays, to answer queries."""
        with self._opensm(engine, list(options), "") as process:
            await_condition(lambda: "SUBNET UP" in self.log, process, "the subnet")
            self._require_engine(engine)
            yield

    def service_level(self, source: int, destination: int) -> int:
        record = subprocess.check_output(
            [*self.inside, "saquery", "-t", "20000", "--src-to-dst", f"{source}:{destination}"],
            cwd=self.folder, stdin=subprocess.DEVNULL, text=True, timeout=SECONDS)
        return int(re.findall(r"\bsl\.+(0x\w+)", record)[0], 16)

    @contextmanager
    def _opensm(self, engine: str, options: list[str], config: str) -> Iterator[Process]:
        # A busy machine must not make the simulated fabric look as if it lost packets.
        (self.folder / "opensm.conf").write_text(
            f"dump_files_dir {self.folder}\nforce_log_flush TRUE\ntransaction_timeout 5000\n"
            + config)
        with running([*self.inside, "opensm", "-F", "opensm.conf", "-f", "opensm.log", "-e",
                      "-D", LOG_ERRORS_INFO_AND_TABLES, "--lmc", str(self.lmc), "-R", engine,
                      *options], self.folder, "opensm") as process:
            yield process

    def _require_engine(self, engine: str) -> None:
        if "SUBNET UP" not in self.log or f"{engine} tables configured" not in self.log:
            raise Failure(f"OpenSM did not bring the subnet up with {engine}")


@contextmanager
def simulated(topology: Path, folder: Path) -> Iterator[Subnet]:
    nodes = read_topology(topology).values()
    room = {"-N": len(nodes), "-S": sum(node.is_switch for node in nodes),
            "-P": sum(node.port_count + 1 for node in nodes), "-L": 0xBFFF}
    limits = [word for option, count in room.items() for word in (option, str(count + 1))]
    most_lids = max(len(lids) for node in nodes for lids in node.lids.values())
    with running(["unshare", "--net", "ibsim", "-s", "-n", *limits, str(topology)], folder,
                 "ibsim") as ibsim:
        proc = Path(f"/proc/{ibsim.pid}")

        def listens() -> bool:
            # Until unshare has run ibsim, the sockets in sight are the machine's own.
            return ((proc / "comm").read_text() == "ibsim\n"
                    and "@sim:ctl" in (proc / "net/unix").read_text())

        await_condition(listens, ibsim, "ibsim")
        yield Subnet(folder, ["nsenter", f"--net={proc}/ns/net", "ibsim-run"],
                     most_lids.bit_length() - 1)
