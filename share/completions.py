"""The tables of the completions, as shell code."""

import re
from shlex import quote

from tables import Command, Option, Tables

SOURCES = {"FILE": "files", "FILES": "files", "DIR": "folders", "DIRS": "folders",
           "COMMAND": "programs"}
ZSH_ACTIONS = {"files": "_files", "folders": "_files -/", "programs": "_command_names -e",
               "hosts": "_sequence _hosts", "parameters": "_bugle_parameters",
               "settings": "_bugle_settings", "nothing": " "}


def sources(option: Option) -> list[str]:
    """What completes each of its values: a key of ZSH_ACTIONS, or keywords between commas."""
    if "--mca" in option.names:
        return ["parameters", "settings"]
    if option.group == "Hosts" and option.values == ["LIST"]:
        return ["hosts"]
    return [",".join(option.keywords) or SOURCES.get(value, "nothing") for value in option.values]


def offered(command: Command) -> list[tuple[str, Option]]:
    return [(name, option) for option in command.options for name in option.names
            if not option.meaning.startswith("refused")]


def settings(tables: Tables) -> dict[str, str]:
    """Every parameter, with its values where they are few."""
    return {name: "true false" if facts["type"] == "true or false"
            else " ".join(tables.frameworks.get(name, []))
            for name, facts in tables.parameters.items()}


def zsh_specification(name: str, option: Option) -> str:
    equals = "=" if name.startswith("--") and len(option.values) == 1 else ""
    meaning = re.sub(r"[][:\\]", r"\\\g<0>", option.meaning)
    specification = f"*{name}{equals}[{meaning}]"
    for value, source in zip(option.values, sources(option)):
        action = ZSH_ACTIONS.get(source, f"({source.replace(',', ' ')})")
        specification += ":" + value.replace(":", r"\:") + ":" + action
    return specification


def array(items: dict[str, str]) -> str:
    """The inside of an associative array, which both shells read alike."""
    return "\n".join(f"  [{quote(key)}]={quote(value)}" for key, value in items.items())


def sections(tables: Tables) -> dict[str, str]:
    commands = tables.commands()
    return {
        "SETTINGS": array(settings(tables)),
        "SUBCOMMANDS": array({
            command.name: " ".join(each.name.split()[-1] for each in command.subcommands)
            for command in commands if command.subcommands}),
        "BASH_OPTIONS": array({f"{command.name}:{name}": " ".join(sources(option))
                               for command in commands for name, option in offered(command)}),
        "ZSH_OPTIONS": array({
            command.name: "\n".join(zsh_specification(*each) for each in offered(command))
            for command in commands})}
