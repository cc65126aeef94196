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

# The columns of _rows.TOTALS, then the counts of a Reader's events.
Values = list[int]


def open_meter(events: bytes | None) -> ctypes.c_void_p:
    meter, message = ctypes.c_void_p(), ctypes.create_string_buffer(ERROR_SIZE)
    if status := c.load().taskpmu_meter_open(meter, events, message, ERROR_SIZE):
        raise c.Error(-status, c.decode(message.value))
    return meter


def set_of(meter: ctypes.c_void_p) -> Any:
    return c.load().taskpmu_joined(c.load().taskpmu_meter_handle(meter)).contents


class Reading(c.Sample):
    """A sample, and the result of its read: None until it has been made."""

    status: int | None = None


class Reader:
    """A meter of all the running set's events, so that blocks with any of them can share it."""

    def __init__(self) -> None:
        self._meter = open_meter(None)
        weakref.finalize(self, c.load().taskpmu_meter_close, self._meter)
        self._read = c.load().taskpmu_meter_read
        info = set_of(self._meter)
        self._index: list[int] = info.index[:info.nr_events]

    def read(self, reading: Reading) -> None:
        reading.status = self._read(self._meter, reading)

    def events_of(self, info: Any) -> list[int]:
        """Where another meter's events are in a Reading."""
        if not set(info.index[:info.nr_events]) <= set(self._index):
            raise c.Error(errno.EPERM, "a block that is open may not see these events; end it")
        return [self._index.index(index) for index in info.index[:info.nr_events]]

    def advance(self, first: Reading, last: Reading) -> Values:
        if status := first.status or last.status:
            raise c.Error(-status, READ_ERRORS.get(-status, os.strerror(-status)))
        earlier, later = ([s.time_ns, s.switches, s.interrupts, s.faults,
                           *s.count[:len(self._index)]] for s in (first, last))
        return [b - a for a, b in zip(earlier, later)]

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
