# SPDX-License-Identifier: LGPL-2.1-or-later
"""Threads' reads of their own counters, and the arithmetic on them."""

from __future__ import annotations

import ctypes
import errno
import os
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _library as c
from . import _rows

ERROR_SIZE = 1024

READ_ERRORS = {
    errno.ESRCH: "the counter set ended inside the block",
    errno.EPERM: "this thread may no longer be counted; has 'taskpmu stop' been run?",
}

# The columns of _rows.TOTALS, then the set's counts by their index.
Values = list[int]


def open_meter(events: bytes | None) -> ctypes.c_void_p:
    meter, message = ctypes.c_void_p(), ctypes.create_string_buffer(ERROR_SIZE)
    if status := c.load().taskpmu_meter_open(meter, events, message, ERROR_SIZE):
        raise c.Error(-status, c.decode(message.value))
    return meter


def set_of(meter: ctypes.c_void_p) -> Any:
    return c.load().taskpmu_joined(c.load().taskpmu_meter_handle(meter)).contents


class Reading(c.SelfFlags):
    """A self-read, and its result: None until it has been made."""

    status: int | None = None


def flags_between(first: Reading, last: Reading, mask: int) -> set[str]:
    """Those that arose between two readings. An older module counts no causes."""
    causes = {"gap": (first.nr_gaps, last.nr_gaps),
              "partial": (first.nr_partials, last.nr_partials)}
    return {flag for flag, (earlier, later) in causes.items()
            if getattr(last, flag) & mask and (earlier != later or not later)}


class Reader:
    """Reads all events of one set, so that blocks can share it as they add theirs."""

    def __init__(self, events: bytes | None) -> None:
        self._meter = open_meter(events)
        weakref.finalize(self, c.load().taskpmu_meter_close, self._meter)
        self._read = c.load().taskpmu_meter_read_raw
        self._set_id: int = set_of(self._meter).set_id

    def read(self, reading: Reading) -> None:
        reading.status = self._read(self._meter, reading)

    def events_of(self, info: Any) -> list[int]:
        """Where another meter's events are in a Reading."""
        if info.set_id != self._set_id:
            raise c.Error(errno.EBUSY, "a block that is open counts on other CPUs than this one "
                          "would; end it, or give both the same events")
        return list(info.index[:info.nr_events])

    def advance(self, first: Reading, last: Reading) -> Values:
        """A count starts again from 0 when its index passes to another event."""
        if status := first.status or last.status:
            raise c.Error(-status, READ_ERRORS.get(-status, os.strerror(-status)))
        earlier, later = ([s.time_ns, s.switches, s.interrupts, s.faults, *s.count]
                          for s in (first, last))
        return [max(b - a, 0) for a, b in zip(earlier, later)]

    def typical(self, pairs: Sequence[tuple[Reading, Reading]]) -> Values:
        """The median advance. Switches, interrupts and faults are no cost, however common."""
        runs = [self.advance(*pair) for pair in pairs]
        medians = [sorted(values)[len(runs) // 2] for values in zip(*runs)]
        return [medians[0], 0, 0, 0, *medians[len(_rows.TOTALS):]]


class Pause(NamedTuple):
    """A thread's work for taskpmu: all between two readings, and some around them."""

    tid: int
    first: Reading
    last: Reading
    around: Values  # empty if the block could not begin
