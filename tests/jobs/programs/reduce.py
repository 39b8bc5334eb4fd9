"""Collectives over Python objects, through mpi4py."""

from mpi4py import MPI

world = MPI.COMM_WORLD
numbers = world.bcast(list(range(1000)) if world.rank == 0 else None)
shares = world.gather(sum(number**2 for number in numbers[world.rank::world.size]))
if world.rank == 0:
    print(world.size, shares, sum(shares))
