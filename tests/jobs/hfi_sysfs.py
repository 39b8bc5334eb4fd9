"""Makes up the sysfs of a host with HFIs, for `--mca transport_hfi_sysfs` and for PSM2."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Unit:
    contexts: int = 16
    free: int | None = None  # all of them
    numa_node: int = 0
    cpus: str | None = None  # those of this machine's NUMA node
    up: bool = True
    lid: int | None = None  # 0x10 and the unit's number


def write_unit(sysfs: Path, number: int, unit: Unit) -> None:
    """Creates unit `number`, or changes it under a running job."""
    attributes = {
        "nctxts": unit.contexts,
        "nfreectxts": unit.contexts if unit.free is None else unit.free,
        "device/numa_node": unit.numa_node,
        "ports/1/phys_state": "5: LinkUp" if unit.up else "2: Polling",
        "ports/1/state": "4: ACTIVE" if unit.up else "1: DOWN",
        "ports/1/lid": hex(0x10 + number if unit.lid is None else unit.lid),
        "ports/1/rate": "100 Gb/sec (4X EDR)",
        "ports/1/gids/0": f"fe80:0000:0000:0005:0011:7501:0179:{number:04x}",
    }
    if unit.cpus is not None:
        attributes["device/local_cpulist"] = unit.cpus
    for name, value in attributes.items():
        path = sysfs / f"hfi1_{number}" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_text(f"{value}\n")
        draft.replace(path)


def make_sysfs(sysfs: Path, *units: Unit) -> Path:
    """Fills the folder with hfi1_0, hfi1_1 and so on, and returns it."""
    sysfs.mkdir(parents=True, exist_ok=True)
    for number, unit in enumerate(units):
        write_unit(sysfs, number, unit)
    return sysfs
