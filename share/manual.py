"""The reference sections of the manual pages, in roff."""

import os
import time
from itertools import groupby
from typing import Any

from tables import Command, Option, Tables


def escaped(text: str) -> str:
    for plain, roff in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("^", r"\(ha"), ("~", r"\(ti"):
        text = text.replace(plain, roff)
    return text


def bold(text: str) -> str:
    return rf"\fB{escaped(text)}\fR"


def entry(term: str, meaning: str) -> str:
    return f".TP\n{term}\n\\&{escaped(meaning)}"


def option_entry(option: Option) -> str:
    names = ", ".join(map(bold, option.names))
    values = "".join(rf" \fI{escaped(value)}\fR" for value in option.values)
    keywords = f" ({', '.join(option.keywords)})" if option.keywords else ""
    return entry(names + values, option.meaning + keywords)


def options(command: Command) -> str:
    lines = []
    for group, members in groupby(command.options, lambda option: option.group):
        if group:
            lines.append(f".SS {group}")
        lines += map(option_entry, members)
    for subcommand in command.subcommands:
        lines += [f".SS {escaped(subcommand.name)}", f"{escaped(subcommand.meaning)}.",
                  options(subcommand)]
    return "\n".join(lines)


def subcommands(command: Command) -> str:
    return "\n".join(entry(bold(each.name.split()[-1]) + r" \fIFILE\fR", each.meaning)
                     for each in command.subcommands)


def parameter_entry(name: str, facts: Any) -> str:
    default = f", default {bold(facts['default'])}" if facts["default"] else ""
    return entry(f"{bold(name)} ({escaped(facts['type'])}{default})", facts["help"])


def components(frameworks: dict[str, Any]) -> str:
    lines = []
    for framework, members in frameworks.items():
        lines.append(f".SS {framework}")
        lines += (entry(bold(name), facts["help"]) for name, facts in members.items())
    return "\n".join(lines)


def sections(tables: Tables) -> dict[str, str]:
    built = time.gmtime(float(os.environ.get("SOURCE_DATE_EPOCH") or time.time()))
    return {"DATE": time.strftime("%Y-%m-%d", built),
            "VERSION": tables.version,
            "LAUNCHER_OPTIONS": options(tables.launcher),
            "FABRIC_OPTIONS": options(tables.fabric),
            "INFO_OPTIONS": options(tables.info),
            "DVM_COMMANDS": subcommands(tables.dvm),
            "COMPONENTS": components(tables.frameworks),
            "PARAMETERS": "\n".join(parameter_entry(*each) for each in tables.parameters.items())}
