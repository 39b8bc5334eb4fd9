"""Contestants take turns, and their medians become the rows of a table."""

import statistics
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Callable, Iterator, Optional

from bench.run import Failure

HEADER = ("| race | Bugle | peer | peer's | ratio | at most | result | failures |\n"
          "| --- | ---: | --- | ---: | ---: | ---: | --- | --- |")

# A peer sits out the rest of a race once it has taken so long; some hang, and some are slow.
SECONDS_WITH_TARGET, SECONDS_WITHOUT = 6, 1.5
FEWEST_RUNS = 3  # of a peer that sets a target, if the rounds suffice


@dataclass
class Contestant:
    name: str
    trial: Callable[[], float]
    target: Optional[float] = None  # a peer's: the highest ratio of Bugle's median to its own
    is_rival: bool = True  # not the floor, nor a peer with Bugle's help
    values: list[float] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)
    seconds: float = 0

    @property
    def has_time(self) -> bool:
        if self.target is None:
            return self.seconds < SECONDS_WITHOUT
        return self.seconds < SECONDS_WITH_TARGET or len(self.values) < FEWEST_RUNS

    @property
    def turns(self) -> int:
        return len(self.values) + self.failures.total()

    @property
    def median(self) -> Optional[float]:
        return statistics.median(self.values) if self.values else None

    def take_turn(self) -> None:
        started = time.monotonic()
        try:
            self.values.append(self.trial())
        except Failure as failure:
            self.failures[str(failure)] += 1
        self.seconds += time.monotonic() - started

    def describe_failures(self) -> list[str]:
        return [f"{self.name} {count}×: {why}".replace("|", "/")
                for why, count in self.failures.items()]


@dataclass
class Race:
    """Less is better, in every unit."""

    name: str
    unit: str
    trial: Callable[[], float]
    peers: list[Contestant] = field(default_factory=list)
    ceiling: Optional[float] = None  # the highest median, in the unit
    missed: bool = False
    median: Optional[float] = None  # Bugle's, once the race is run

    def rows(self, rounds: int) -> Iterator[str]:
        bugle = Contestant("Bugle", self.trial)
        contestants = [bugle, *self.peers]
        for turn in range(rounds):
            first = turn % len(contestants)  # so that nobody always meets the cold caches
            for contestant in contestants[first:] + contestants[:first]:
                if contestant is bugle or contestant.has_time:
                    contestant.take_turn()
        self.median = bugle.median
        if self.ceiling is not None or not self.peers:
            yield self._row(bugle, ["", "", "", self._amount(self.ceiling),
                                    self._verdict(bugle, bugle.median, self.ceiling)])
        for peer in self.peers:
            ratio = bugle.median / peer.median if bugle.median and peer.median else None
            name = peer.name + (f" ({peer.turns} of {rounds} runs)" if peer.turns < rounds else "")
            yield self._row(bugle, [name, self._amount(peer.median), number(ratio),
                                    number(peer.target), self._verdict(bugle, ratio, peer.target)],
                            *peer.describe_failures())

    def against_the_best(self) -> Optional[tuple[float, float, str]]:
        """Bugle's median, and the median and name of the best peer as its users run it."""
        medians = [(peer.median, peer.name) for peer in self.peers if peer.median and peer.is_rival]
        return (self.median, *min(medians)) if self.median and medians else None

    def _verdict(self, bugle: Contestant, value: Optional[float], most: Optional[float]) -> str:
        if bugle.failures:
            self.missed = True
            return "**failed**"
        if most is None:
            return ""
        if value is None:
            return "no peer finished"
        self.missed |= value > most
        return "met" if value <= most else "**missed**"

    def _amount(self, value: Optional[float]) -> str:
        return "" if value is None else f"{number(value)} {self.unit}"

    def _row(self, bugle: Contestant, middle: list[str], *peer_failures: str) -> str:
        failures = "; ".join([*bugle.describe_failures(), *peer_failures])
        return f"| {' | '.join([self.name, self._amount(bugle.median), *middle, failures])} |"


def number(value: Optional[float]) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
