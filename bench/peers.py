"""The MPI libraries that scripts/install-peers installs, each with its own launcher."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUGLE = Path(os.environ.get("BUGLE_BIN", ROOT / "build/bin")).resolve() / "bugle"
PEERS = Path(os.environ.get("PEERS", "/opt/peers"))

# What Open MPI's launchers must be told before they run as root, or quietly without munge.
PEER_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PMIX_MCA_psec": "native",
}


@dataclass(frozen=True)
class Library:
    name: str
    launcher_name: str
    compiler: Path
    launcher: Path
    launcher_options: tuple[str, ...] = ()
    link_options: tuple[str, ...] = ()
    testbed_environment: dict[str, str] = field(default_factory=dict)
    slurm_plugin: str = "pmix"
    agent_option: tuple[str, ...] = ("-launcher", "rsh", "-launcher-exec")

    @property
    def installed(self) -> bool:
        return self.compiler.exists() and self.launcher.exists()

    @property
    def dynamic_environment(self) -> dict[str, str]:
        """For spawning and connecting. On one host, MPICH's UCX opens ports that lead nowhere."""
        over_ofi = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp"}
        return self.testbed_environment | (over_ofi if self.name.startswith("mpich") else {})

    @property
    def launch(self) -> list[str]:
        return [str(self.launcher), *self.launcher_options]

    def build(self, source: Path, folder: Path) -> Path:
        program = folder / f"{source.stem}.{self.name}"
        if not program.exists():
            # The wrappers from conda-forge name a compiler that is not installed with them.
            environment = {**os.environ, "OMPI_CC": "gcc", "MPICH_CC": "gcc"}
            subprocess.run([self.compiler, "-O2", source, "-o", program, *self.link_options],
                           env=environment, check=True)
        return program


# A testbed's hosts share their CPUs, which no launcher can know.
YIELD = {"OMPI_MCA_mpi_yield_when_idle": "1"}

OMPI4 = Library("ompi4", "ORTE", Path("/usr/bin/mpicc.openmpi"), Path("/usr/bin/mpirun.openmpi"),
                launcher_options=("--oversubscribe",), testbed_environment=YIELD,
                agent_option=("--mca", "plm_rsh_agent"))
OMPI5 = Library("ompi5", "PRRTE", PEERS / "ompi5/bin/mpicc", PEERS / "ompi5/bin/mpirun",
                launcher_options=("--oversubscribe",), testbed_environment=YIELD,
                agent_option=("--prtemca", "plm_ssh_agent"))
MPICH4 = Library("mpich4", "Hydra 4", Path("/usr/bin/mpicc.mpich"), Path("/usr/bin/mpiexec.hydra"),
                 slurm_plugin="pmi2")
MPICH5 = Library("mpich5", "Hydra 5", PEERS / "mpich5/bin/mpicc", PEERS / "mpich5/bin/mpiexec",
                 link_options=(f"-Wl,-rpath,{PEERS}/mpich5/lib",), slurm_plugin="pmi2")

LIBRARIES = {library.name: library for library in (OMPI4, OMPI5, MPICH4, MPICH5)}
# Debian's MPICH 4.0 hangs in MPI_Finalize across hosts, under any launcher.
CLUSTER_LIBRARIES = ["ompi4", "ompi5", "mpich5"]


def write_topology(path: Path, description: str, *options: str) -> Path:
    """Write the hwloc XML of an imaginary host, such as "pack:2 core:8 pu:1"."""
    subprocess.run(["lstopo-no-graphics", "--input", description, *options, "--of", "xml", path],
                   check=True, capture_output=True)
    return path
