# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counting a block of code.

The calling thread reads its own counters, as close to the block as possible. The other
tasks' rows are the difference of two dumps, which lie outside those reads.
"""

from __future__ import annotations

import ctypes
import errno
import os
import threading
import warnings
from contextlib import ExitStack
from typing import Any

from . import _library as c
from . import _rows
from ._rows import Row

# The interpreter adapts to code in its first few runs.
EMPTY_RUNS = 31
ERROR_SIZE = 1024

READ_ERRORS = {
    errno.ESRCH: "the counter set ended inside the block",
    errno.EPERM: "this thread may no longer be counted; has 'taskpmu stop' been run?",
}


class Count:
    """What count() returns. The results are there once the block has ended."""

    def __init__(self, *events: str) -> None:
        self._list = c.encode(",".join(events)) if events else None
        self._library = c.load()
        self._read = self._library.taskpmu_meter_read
        self._meter = ctypes.c_void_p()
        self._first, self._last = c.Sample(), c.Sample()
        self._status = 0
        self._rehearsing = False
        self._columns: list[str] = []
        self._result: tuple[list[Row], Row] | None = None

    def __enter__(self) -> Count:
        if not self._rehearsing:
            self._begin()
        self._status = self._read(self._meter, self._first)
        return self

    def __exit__(self, *exception: object) -> None:
        status = self._read(self._meter, self._last)
        self._status = self._status or status
        if not self._rehearsing:
            with self._cleanup:
                # A forked child shares the socket, and would take its parent's rows.
                if os.getpid() == self._pid:
                    self._finish()

    @property
    def rows(self) -> list[Row]:
        """A row for the calling thread, then one for each other task that ran."""
        return self._results()[0]

    @property
    def total(self) -> Row:
        """The sum of the rows."""
        return self._results()[1]

    def __getitem__(self, name: str) -> Any:
        """The total of a column or event: c["INSTR"] or c["instructions"]."""
        total, event = self.total, c.Event()
        if name in total:
            return total[name]
        if not self._library.taskpmu_event_set_name(event, c.encode(name)):
            if c.decode(event.column) in total:
                return total[c.decode(event.column)]
        raise KeyError(f"{name} was not counted; there are {', '.join(self._columns)}")

    def __repr__(self) -> str:
        if self._result is None:
            return "<taskpmu.Count, no results yet>"
        return _rows.as_text(_rows.cells(*self._result))

    def _repr_html_(self) -> str | None:
        return None if self._result is None else _rows.as_html(_rows.cells(*self._result))

    def _results(self) -> tuple[list[Row], Row]:
        if self._result is None:
            raise RuntimeError("the counts are ready after the 'with' block, in its process")
        return self._result

    def _check(self, status: int) -> None:
        if status:
            parts = (self._library.taskpmu_error(self._handle),
                     self._library.taskpmu_error_fix(self._handle))
            raise c.Error(-status, "; ".join(c.decode(part) for part in parts if part))

    def _close(self) -> None:
        self._library.taskpmu_meter_close(self._meter)
        self._meter.value = None

    def _dump(self, cleanup: ExitStack, flags: int) -> Any:
        snapshot = ctypes.POINTER(c.Snapshot)()
        self._check(self._library.taskpmu_dump(self._handle, flags, snapshot))
        cleanup.callback(self._library.taskpmu_snapshot_free, snapshot)
        return snapshot

    def _begin(self) -> None:
        if self._meter:
            raise RuntimeError("this Count is in use; call taskpmu.count() again to nest")
        self._result = None
        self._pid, self._tid = os.getpid(), threading.get_native_id()
        message = ctypes.create_string_buffer(ERROR_SIZE)
        if status := self._library.taskpmu_meter_open(self._meter, self._list, message, ERROR_SIZE):
            raise c.Error(-status, c.decode(message.value))
        with ExitStack() as cleanup:
            cleanup.callback(self._close)
            self._handle = self._library.taskpmu_meter_handle(self._meter)
            info = self._library.taskpmu_joined(self._handle).contents
            self._columns = _rows.TOTALS + [c.decode(event.column)
                                            for event in info.events[:info.nr_events]]
            self._some_cpus = bool(info.nr_cpus)
            self._check(self._library.taskpmu_watch(self._handle, c.SCOPE_PROCESS, self._pid))
            self._cost = self._measure_cost()
            self._before = self._dump(cleanup, 0)
            self._cleanup = cleanup.pop_all()

    def _advance(self) -> list[int | None]:
        if self._status:
            raise c.Error(-self._status, READ_ERRORS.get(-self._status, os.strerror(-self._status)))
        first, last = ([s.time_ns, s.switches, s.interrupts, s.faults, *s.count]
                       for s in (self._first, self._last))
        return [None if c.NONE in (a, b) else b - a for a, b in zip(first, last)]

    def _measure_cost(self) -> dict[str, int]:
        """The median count of an empty block."""
        runs = []
        self._rehearsing = True
        try:
            for _ in range(EMPTY_RUNS):
                with self:
                    pass
                runs.append(self._advance())
        finally:
            self._rehearsing = False
        return {column: sorted(value or 0 for value in values)[EMPTY_RUNS // 2]
                for column, values in zip(self._columns, zip(*runs))
                if column not in ("SWITCHES", "INTERRUPTS", "FAULTS")}

    def _own_row(self, flags: set[str]) -> Row:
        values = {column: None if value is None else max(value - self._cost.get(column, 0), 0)
                  for column, value in zip(self._columns, self._advance())}
        if self._some_cpus:
            values["FAULTS"] = None
        row = ctypes.POINTER(c.Row)()
        self._check(self._library.taskpmu_get(self._handle, self._tid, row))
        self._cleanup.callback(self._library.taskpmu_row_free, row)
        return _rows.make("task", values, flags | _rows.flags_of(self._last),
                          **_rows.identity(row.contents))

    def _finish(self) -> None:
        if threading.get_native_id() != self._tid:
            raise RuntimeError("the 'with' block must end in the thread that began it")
        common = {"partial"} if self._some_cpus else set()
        rows = [self._own_row(common)]
        after = self._dump(self._cleanup, c.DUMP_SETTLE)
        pointer = ctypes.POINTER(c.Snapshot)()
        if status := self._library.taskpmu_window(self._before, after, pointer):
            raise c.Error(-status, os.strerror(-status))
        self._cleanup.callback(self._library.taskpmu_snapshot_free, pointer)
        window = pointer.contents

        for row in (entry.contents for entry in window.rows[:window.nr_rows]):
            values, flags = _rows.values_of(row, self._columns), common | _rows.flags_of(row.own)
            if row.id == rows[0]["ID"] and row.kind == c.KIND_TASK or not any(values.values()):
                continue
            if row.kind == c.KIND_TASK:
                rows.append(_rows.make("task", values, flags, **_rows.identity(row)))
            elif row.kind == c.KIND_DROPPED:
                rows.append(_rows.make("overflow", values, flags | {"overflow"}))

        lost = {"overflow"} if window.nr_untracked else set()
        lost |= {"partial"} if window.nr_withheld else set()
        self._result = rows, _rows.total(rows, self._columns, lost)
        if lost:
            warnings.warn(f"taskpmu: the counts lack {window.nr_untracked} tasks that found no "
                          f"record, and {window.nr_withheld} that you may not see", stacklevel=3)


def count(*events: str) -> Count:
    """Count a 'with' block: this process's threads, and the processes that they start.

    Events are named as for "taskpmu stat -e", as separate arguments or with commas.
    With none, those of the running set are counted, or else the default ones.
    """
    return Count(*events)
