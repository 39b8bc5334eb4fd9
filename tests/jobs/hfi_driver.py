"""A host with HFIs that the real libpsm2 accepts: a made-up sysfs, and tests/transport/driver.c."""

import os
import struct
import subprocess
from pathlib import Path

from hfi_sysfs import Unit, make_sysfs

SOURCES = Path(__file__).resolve().parent.parent / "transport"
HEALTHY_DEVICE, HEALTHY_PORT, MTU = 0x21, 0xc0, 8192


class Adapters:
    def __init__(self, folder: Path, built: Path, *units: Unit) -> None:
        self.folder = folder
        self.sysfs = make_sysfs(folder / "sysfs", *units)
        for number, unit in enumerate(units):
            os.mkfifo(folder / f"hfi1_{number}")
            self.set_status(number, contexts=unit.contexts if unit.free is None else unit.free)
            port = self.sysfs / f"hfi1_{number}/ports/1"
            (port / "lid_mask_count").write_text("0\n")
            for table, value in ("sl2sc", 0), ("sc2vl", 0), ("vl2mtu", MTU), ("pkeys", "0x8001"):
                (port / table).mkdir()
                for index in range(32):
                    (port / table / str(index)).write_text(f"{value}\n")
        driver = built / "driver.so"
        if not driver.exists():
            subprocess.run(["gcc", "-shared", "-fPIC", SOURCES / "driver.c", "-o", driver],
                           check=True)
        self.env = {"LD_PRELOAD": str(driver), "STAND_IN": str(folder),
                    "BUGLE_MCA_transport_hfi_sysfs": str(self.sysfs)}
        # On one host, Open MPI would keep to shared memory.
        self.env_for_mpi = self.env | {"HFI_SYSFS_PATH": str(self.sysfs / "hfi1_0"),
                                       "PSM2_DEVICES": "self,shm,hfi"}

    def set_status(self, unit: int, device: int = HEALTHY_DEVICE, port: int = HEALTHY_PORT,
                   contexts: int = 16) -> None:
        """What the driver knows, whatever sysfs says. It may change under a running job."""
        page = os.open(self.folder / f"status_{unit}", os.O_WRONLY | os.O_CREAT, 0o600)
        os.write(page, struct.pack("QQQ", device, port, contexts))
        os.close(page)

    def events(self, kind: str) -> list[int]:
        """Of "opened" and "refused" the units, of "interrupts" the states; by rank, then time."""
        lines = [line.split() for line in (self.folder / "log").read_text().splitlines()]
        return [int(value) for _, event, value in sorted(lines, key=lambda line: int(line[0]))
                if event == kind]
