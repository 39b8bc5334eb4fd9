"""Race Bugle against every installed peer. Exits with 1 if Bugle fails or misses a target."""

import argparse
import os
import sys
from fnmatch import fnmatch
from pathlib import Path

from bench import chart, dynamic, ending, planning, running, starting, testbed
from bench.fabric import opensm, races as fabric_races
from bench.peers import LIBRARIES
from bench.race import HEADER, Race
from bench.workshop import Workshop


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="races to run, such as: true hello/ompi4 'hello/*/2' (default: all)")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each (default: 7)")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw the results too")
    parser.add_argument("--list", action="store_true", help="print the races' names")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def available(shop: Workshop) -> list[Race]:
    for library in LIBRARIES.values():
        if not library.installed:
            print(f"bench: left out {library.name}: see scripts/install-peers", file=sys.stderr)
    offered = [*starting.on_one_host(shop), *running.on_one_host(shop), *ending.on_one_host(shop),
               *planning.races(shop)]
    for service, present, kinds in (
            ("sshd", testbed.SSHD.exists(),
             [starting.by_agent, starting.by_ssh, running.remote_input, running.fences_across_hosts,
              ending.by_agent, dynamic.spawning]),
            ("Slurm", testbed.has_slurm(), [starting.on_slurm, dynamic.on_standing_daemons])):
        if present and testbed.can_start():
            offered += [race for kind in kinds for race in kind(shop)]
        else:
            print(f"bench: left out the races that need root and {service}", file=sys.stderr)
    if opensm.is_available():
        offered += fabric_races.on_ibsim(shop.folder)
    else:
        print("bench: left out the races that need root, OpenSM and ibsim", file=sys.stderr)
    return offered


def select(offered: list[Race], names: list[str]) -> list[Race]:
    def matches(race: Race, name: str) -> bool:
        return fnmatch(race.name, name) or fnmatch(race.name, f"{name}/*")

    for name in names:
        if not any(matches(race, name) for race in offered):
            sys.exit(f"bench: no race is named {name}: see --list")
    return [race for race in offered if any(matches(race, name) for name in names or ["*"])]


def main() -> int:
    arguments = parse()
    with Workshop() as shop:
        chosen = select(available(shop), arguments.names)
        if arguments.list:
            print("\n".join(race.name for race in chosen))
            return 0
        print(f"Medians of {arguments.rounds} runs, on {len(os.sched_getaffinity(0))} CPUs.\n")
        print(HEADER, flush=True)
        for race in chosen:
            print("\n".join(race.rows(arguments.rounds)), flush=True)
    if arguments.chart:
        chart.draw(chosen, arguments.chart)
    return int(any(race.missed for race in chosen))


if __name__ == "__main__":
    sys.exit(main())
