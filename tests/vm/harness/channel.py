# SPDX-License-Identifier: GPL-2.0-only
"""The host's end of the rings that guest/relay.c writes."""

import ctypes
import mmap
from pathlib import Path

NAMES = ["stdout", "stderr", "status", "files"]
RING_SIZE = 4 << 20
HEADER = 16


class Channels:
    def __init__(self, path: Path) -> None:
        self.path = path
        with open(path, "w+b") as file:
            file.truncate(RING_SIZE * len(NAMES))
            self.memory = mmap.mmap(file.fileno(), 0)

    def qemu_arguments(self) -> list[str]:
        return ["-object", f"memory-backend-file,id=rings,share=on,size={len(self.memory)},"
                f"mem-path={str(self.path).replace(',', ',,')}",
                "-device", "ivshmem-plain,memdev=rings,addr=1e"]

    def take(self, name: str) -> bytes:
        """What the guest has written since the last call."""
        ring = NAMES.index(name) * RING_SIZE
        written, read = (ctypes.c_uint64.from_buffer(self.memory, ring + at) for at in (0, 8))
        size = written.value - read.value
        start = ring + HEADER + read.value % (RING_SIZE - HEADER)
        data = self.memory[start:min(start + size, ring + RING_SIZE)]
        data += self.memory[ring + HEADER:ring + HEADER + size - len(data)]
        read.value += size
        return data
