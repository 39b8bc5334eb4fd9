"""What the races must reach. Those of the fabric are in fabric/races.py."""

from bench.peers import MPICH4, MPICH5, OMPI4, OMPI5

Targets = dict[str, float]  # by library: the highest ratio of Bugle to that library's launcher
HELLO: Targets = {OMPI4.name: 0.5, OMPI5.name: 0.5, MPICH4.name: 1, MPICH5.name: 1}
TRUE: dict[int, Targets] = {
    2: {OMPI5.name: 0.4},
    64: {MPICH4.name: 1, MPICH5.name: 1},
    256: {MPICH4.name: 0.75, MPICH5.name: 0.75},
}
BY_AGENT: Targets = {OMPI4.name: 0.5, OMPI5.name: 0.5, MPICH5.name: 1}
TRUE_BY_AGENT: Targets = {OMPI5.name: 0.4, MPICH4.name: 1, MPICH5.name: 1}
TRUE_BY_SSH: Targets = {MPICH4.name: 1, MPICH5.name: 1}
OUTPUT: Targets = {MPICH4.name: 1, MPICH5.name: 1}
TAGGED_OUTPUT: Targets = {OMPI4.name: 0.25}
IN_ALLOCATION: Targets = {OMPI4.name: 0.5, OMPI5.name: 0.5}
DIRECT: Targets = {OMPI4.name: 0.6, OMPI5.name: 0.6, MPICH5.name: 1}  # to srun alone
ON_DVM_TO_SRUN, ON_DVM_TO_PRUN = 0.2, 0.5
SPAWN = 0.5
DVM_GROWTH_MEGABYTES, DVM_GROWTH_DESCRIPTORS = 1, 0  # one block lost in each job makes 3 MB
PINGPONG = 1.05  # no worse, within the noise between runs
TRANSPORT = 1.05  # to the same loop on the bare library
DAEMON_MEGABYTES, DAEMON_IDLE_MILLISECONDS = 20, 0
INPUT_TO_SSH, INPUT_MEGABYTES = 2, 100
MAPPING_MILLISECONDS, MAPPING_MEGABYTES = 1000, 256
