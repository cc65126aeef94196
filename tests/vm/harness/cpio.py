# SPDX-License-Identifier: GPL-2.0-only
"""Write initramfs archives. The kernel unpacks concatenated ones in order."""

import os
import stat
from pathlib import Path, PurePosixPath
from typing import BinaryIO


class Writer:
    """Everything belongs to root and is readable by all; parents are made as needed."""

    def __init__(self, out: BinaryIO) -> None:
        self.out = out
        self.names = {"."}

    def _entry(self, name: str, mode: int, data: bytes = b"") -> None:
        parent = str(PurePosixPath(name).parent)
        if parent not in self.names:
            self.folder(parent)
        self.names.add(name)
        path = os.fsencode(name) + b"\0"
        fields = (len(self.names), mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0)
        header = b"070701" + b"".join(b"%08x" % field for field in fields) + path
        for part in (header, data):
            self.out.write(part)
            self.out.write(bytes(-len(part) % 4))

    def folder(self, name: str, mode: int = 0o755) -> None:
        self._entry(name, stat.S_IFDIR | mode)

    def file(self, name: str, data: bytes | str, mode: int = 0o644) -> None:
        self._entry(name, stat.S_IFREG | mode, os.fsencode(data))

    def link(self, name: str, target: str) -> None:
        self._entry(name, stat.S_IFLNK | 0o777, os.fsencode(target))

    def copy(self, name: str, path: Path) -> None:
        """Copy a file or a tree. Links below path stay links."""
        if not path.is_dir():
            self.file(name, path.read_bytes(), 0o755 if path.stat().st_mode & 0o100 else 0o644)
            return
        self.folder(name)
        for child in sorted(path.iterdir()):
            if child.is_symlink():
                self.link(f"{name}/{child.name}", os.readlink(child))
            else:
                self.copy(f"{name}/{child.name}", child)
