"""Draws each race as a bar: Bugle's median over that of the best peer."""

from pathlib import Path

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]

from bench.race import Race, number

AHEAD, BEHIND = "#2b6cb0", "#c05621"


def draw(races: list[Race], path: Path) -> None:
    bars = [(race, best) for race in races if (best := race.against_the_best())]
    figure = Figure(figsize=(8.5, 0.9 + 0.21 * len(bars)), layout="constrained")
    axes = figure.subplots()
    ratios = [own / theirs for _, (own, theirs, _) in bars]
    names = [race.name for race, _ in bars]
    axes.barh(names, [ratio - 1 for ratio in ratios], left=1,
              color=[AHEAD if ratio <= 1 else BEHIND for ratio in ratios])
    axes.set_xscale("log")
    ticks = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.set(ylim=(len(bars) - 0.4, -0.6), axisbelow=True,
             xlabel="Bugle's time over the best peer's; less is better")
    axes.grid(axis="x", color="#dddddd")
    axes.secondary_yaxis("right").set_ticks(range(len(bars)), [
        f"{number(own)} against {number(theirs)} {race.unit}, {peer}"
        for race, (own, theirs, peer) in bars])
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bugle"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
