# SPDX-License-Identifier: LGPL-2.1-or-later
"""Processes that were started before a block, such as the workers of a pool."""

from __future__ import annotations

import os
import time
from contextlib import suppress


def descendants(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):
        for tid in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError), open(f"/proc/{pid}/task/{tid}/children", "rb") as file:
                found += map(int, file.read().split())
    return found + [further for child in found for further in descendants(child)]


def cpu_time(pid: int) -> int | None:
    """None once the process is gone. The clock is clock_getcpuclockid()'s, which Python lacks."""
    try:
        return time.clock_gettime_ns(~pid << 3 | 2)
    except OSError:
        return None
