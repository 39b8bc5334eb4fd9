"""Reads the tables of options and parameters out of the built programs."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Option:
    names: list[str]
    values: list[str]  # a word for each, such as FILE
    meaning: str
    group: str = ""
    keywords: list[str] = field(default_factory=list)  # what its value may be


@dataclass
class Command:
    name: str  # "bugle-info" or "bugle-fabric route"
    meaning: str
    options: list[Option]
    subcommands: list["Command"] = field(default_factory=list)


def matches(pattern: str, text: str) -> list[Any]:
    """A program whose help has changed its layout must fail the build, not empty the pages."""
    found = re.findall(pattern, text, re.MULTILINE)
    if not found:
        raise SystemExit(f"nothing matches {pattern} in:\n{text}")
    return found


def section(title: str, text: str) -> str:
    return str(matches(rf"^{title}:\n((?:.+\n)+)", text)[0])


def cli11_option(entry: str) -> Option:
    usage, meaning = re.split(r"\s{2,}", entry.strip(), maxsplit=1)
    names, *values = usage.partition(" Excludes:")[0].split()
    if "REQUIRED" in values:
        values.remove("REQUIRED")
        meaning += " (required)"
    return Option(names.split(","), values, meaning)


class Tables:
    def __init__(self, folder: Path):
        self.folder = folder
        self.version = self._output("bugle --version").split()[-1]
        inventory = json.loads(self._output("bugle-info --json"))
        self.parameters: dict[str, Any] = inventory["parameters"]
        self.frameworks: dict[str, Any] = inventory["frameworks"]
        self.launcher = Command("bugle", "", self._launcher_options())
        self.dvm = self._dvm()
        self.fabric = self._cli11_command("bugle-fabric")
        self.info = self._cli11_command("bugle-info")

    def commands(self) -> list[Command]:
        return [command for program in (self.launcher, self.dvm, self.fabric, self.info)
                for command in (program, *program.subcommands)]

    def _output(self, line: str, status: int = 0) -> str:
        program, *arguments = line.split()
        # The builder's own parameters and plugins stay out.
        done = subprocess.run([str(self.folder / program), *arguments], env={"LC_ALL": "C"},
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode != status:
            raise SystemExit(f"{line} ended with status {done.returncode}:\n{done.stderr}")
        return done.stderr if status else done.stdout

    def _launcher_options(self) -> list[Option]:
        text = self._output("bugle --help all")
        options = []
        for group in matches(r"^(\w.*):$", text):
            for usage, meaning in matches(r"^  (-.*)\n +(.*)", section(group, text)):
                names, *values = usage.replace(", ", ",").split()
                options.append(Option(names.split(","), values, meaning, group))
        for option in options:
            if option.names[0] in ("--map-by", "--rank-by", "--bind-to"):
                refusal = self._output(f"bugle --dry-run {option.names[0]} ? true", status=2)
                option.keywords = matches(r"is not one of (.*)", refusal)[0].split(", ")
        return options

    def _dvm(self) -> Command:
        for_start = [option for option in self.launcher.options
                     if option.group == "Hosts" or "--mca" in option.names]
        return Command("bugle-dvm", "", [], [
            Command(f"bugle-dvm {name}", meaning, for_start if name == "start" else [])
            for name, meaning in matches(r"^(\w+)  +(.*)", self._output("bugle-dvm --help"))])

    def _cli11_command(self, name: str) -> Command:
        text = self._output(f"{name} --help")
        entries = matches(r"^  -.*(?:\n   .*)*", section("Options", text))
        command = Command(name, text.splitlines()[0], list(map(cli11_option, entries)))
        if "Subcommands:" in text:
            command.subcommands = [self._cli11_command(f"{name} {word}")
                                   for word in matches(r"^  (\w+)", section("Subcommands", text))]
        return command
