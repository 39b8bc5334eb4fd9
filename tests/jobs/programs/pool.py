"""mpi4py spawns three workers, and gives each a task that waits for the others."""

import socket

from mpi4py import MPI
from mpi4py.futures import MPIPoolExecutor


def work(number):
    MPI.COMM_WORLD.Barrier()
    return number * number, socket.gethostname()


if __name__ == "__main__":
    with MPIPoolExecutor(max_workers=3) as pool:
        squares, hosts = zip(*pool.map(work, range(3)))
    print(sum(squares), *sorted(hosts))
