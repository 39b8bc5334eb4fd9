"""Reads the manual's pages. docs/testing.md says how their examples are marked."""

import re
from dataclasses import dataclass

from bench.peers import ROOT

FENCED = re.compile(r"(?ms)^```(.*?)\n(.*?)^```$")
ELLIPSIS = "..."


@dataclass
class Command:
    text: str
    shown: list[str] | None = None


@dataclass
class Block:
    line: int
    language: str
    mark: str
    text: str

    @property
    def file(self):
        return self.mark.removeprefix("file=") if self.mark.startswith("file=") else None

    @property
    def commands(self):
        if self.mark:
            return []
        if self.language == "sh":
            return [Command(line) for line in re.split(r"(?<!\\)\n", self.text)
                    if line and not line.startswith("#")]
        if self.language == "console" and self.text.startswith("$ "):
            turns = [re.split(r"(?<!\\)\n", turn)[:-1]
                     for turn in re.split(r"(?m)^\$ ", self.text)[1:]]
            return [Command(text, shown) for text, *shown in turns]
        return []


class Page:
    def __init__(self, text):
        self.blocks = [
            Block(text.count("\n", 0, found.start()) + 1, *found[1].partition(" ")[::2], found[2])
            for found in FENCED.finditer(text)]
        self.prose = FENCED.sub(lambda found: "\n" * found[0].count("\n"), text)
        self.commands = [command for block in self.blocks for command in block.commands]

    def untried_lines(self):
        """Where an example starts that is neither run, nor used by one that is, nor marked."""
        used = re.findall(r"[\w.-]+", " ".join(command.text for command in self.commands))
        idle = [block.line for block in self.blocks
                if not (block.commands or block.file in used or block.mark == "not-run")]
        unfenced = re.finditer(r"(?m)(?<=\n\n)( {4}|\t)|^ *(```|~~~)", self.prose)
        return idle + [self.prose.count("\n", 0, found.start()) + 1 for found in unfenced]

    def links(self):
        """The path and anchor of each link within the project."""
        return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", self.prose)

    def anchors(self):
        return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
                for title in re.findall(r"(?m)^#+ (.*)", self.prose)]


def agrees(shown, printed):
    """In any order, as ranks print. An ellipsis stands for any text, or alone for more lines."""
    left = [line.rstrip() for line in printed]
    for line in shown:
        if line != ELLIPSIS:
            pattern = ".*".join(map(re.escape, line.split(ELLIPSIS)))
            matches = [each for each in left if re.fullmatch(pattern, each)]
            if not matches:
                return False
            left.remove(matches[0])
    return ELLIPSIS in shown or not left


PAGES = {path: Page(path.read_text()) for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
