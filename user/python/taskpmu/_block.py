# SPDX-License-Identifier: LGPL-2.1-or-later
"""A block's connection to the module, and its rows.

The calling thread's row is the difference of two readings. The other tasks' rows are the
difference of two dumps, which lie outside those. From each go the pauses of its thread.
"""

from __future__ import annotations

import ctypes
import errno
import os
import threading
from contextlib import ExitStack
from typing import Any

from . import _children, _reader, _rows
from . import _library as c
from ._reader import Pause, Reader, Reading, Values
from ._rows import Row

Counts = dict[str, "int | None"]


class Block:
    """Whatever it holds is released by closing the 'cleanup' that it is given."""

    def __init__(self, cleanup: ExitStack, events: bytes | None, reader: Reader | None) -> None:
        self.pid, self.tid = os.getpid(), threading.get_native_id()
        self.pauses: list[Pause] = []
        self.warnings: list[str] = []
        self._cleanup, self._library = cleanup, c.load()
        self._outsiders: dict[int, int | None] = {}

        meter = _reader.open_meter(events)
        cleanup.callback(self._library.taskpmu_meter_close, meter)
        self._handle = self._library.taskpmu_meter_handle(meter)
        info = _reader.set_of(meter)
        self.reader = reader or Reader(events)
        self._events = self.reader.events_of(info)
        self.columns = _rows.TOTALS + [c.decode(event.column)
                                       for event in info.events[:info.nr_events]]
        self._flags = {"partial"} if info.nr_cpus else set()

    def begin(self, children: bool) -> None:
        self._check(self._library.taskpmu_watch(self._handle, c.SCOPE_PROCESS, self.pid))
        for pid in _children.descendants(self.pid):
            status = -errno.ECHILD
            if children:
                status = self._library.taskpmu_watch(self._handle, c.SCOPE_PROCESS, pid)
            if status not in (0, -errno.ESRCH):
                self._outsiders[pid] = _children.cpu_time(pid)
        self._before = self._dump(0)

    def finish(self, first: Reading, last: Reading, cost: Values) -> tuple[list[Row], Row]:
        if threading.get_native_id() != self.tid:
            raise RuntimeError("the 'with' block must end in the thread that began it")
        after = self._dump(c.DUMP_SETTLE)
        left_out = sum(_children.cpu_time(pid) != time for pid, time in self._outsiders.items())
        pointer = ctypes.POINTER(c.Snapshot)()
        if status := self._library.taskpmu_window(self._before, after, pointer):
            raise c.Error(-status, os.strerror(-status))
        self._cleanup.callback(self._library.taskpmu_snapshot_free, pointer)
        window = pointer.contents

        spent = self._spent()
        rows = [self._own_row(first, last, [*spent.get(self.tid, []), cost])]
        for row in (entry.contents for entry in window.rows[:window.nr_rows]):
            values = _rows.values_of(row, self.columns)
            flags = self._flags | _rows.flags_of(row.own)
            if row.id == rows[0]["ID"] and row.kind == c.KIND_TASK or not any(values.values()):
                continue
            if row.kind == c.KIND_TASK:
                values = self._less(values, spent.get(row.tid, []))
                rows.append(_rows.make("task", values, flags, **_rows.identity(row)))
            elif row.kind == c.KIND_DROPPED:
                rows.append(_rows.make("overflow", values, flags | {"overflow"}))

        lost = {"overflow"} if window.nr_untracked else set()
        lost |= {"partial"} if window.nr_withheld or left_out else set()
        if window.nr_untracked or window.nr_withheld:
            self.warnings.append(f"the counts lack {window.nr_untracked} tasks that found no "
                                 f"record, and {window.nr_withheld} that you may not see")
        if left_out:
            self.warnings.append(f"the counts lack child processes that were started before the "
                                 f"block and ran in it ({left_out}); children=True counts those "
                                 "that you may see")
        return rows, _rows.total(rows, self.columns, lost)

    def _check(self, status: int) -> None:
        if status:
            parts = (self._library.taskpmu_error(self._handle),
                     self._library.taskpmu_error_fix(self._handle))
            raise c.Error(-status, "; ".join(c.decode(part) for part in parts if part))

    def _dump(self, flags: int) -> Any:
        snapshot = ctypes.POINTER(c.Snapshot)()
        self._check(self._library.taskpmu_dump(self._handle, flags, snapshot))
        self._cleanup.callback(self._library.taskpmu_snapshot_free, snapshot)
        return snapshot

    def _spent(self) -> dict[int, list[Values]]:
        """By thread. Another thread may not have come to the end of its pause yet."""
        spent: dict[int, list[Values]] = {}
        for tid, first, last, around in self.pauses:
            if first.status == last.status == 0:
                spent.setdefault(tid, []).append(self.reader.advance(first, last))
                spent[tid] += [around] if around else []
        return spent

    def _select(self, values: Values) -> Counts:
        totals = len(_rows.TOTALS)
        return dict(zip(self.columns, values[:totals] + [values[totals + i] for i in self._events]))

    def _less(self, counts: Counts, costs: list[Values]) -> Counts:
        cost = self._select([sum(parts) for parts in zip(*costs)]) if costs else {}
        return {column: None if count is None else max(count - (cost.get(column) or 0), 0)
                for column, count in counts.items()}

    def _own_row(self, first: Reading, last: Reading, costs: list[Values]) -> Row:
        values = self._less(self._select(self.reader.advance(first, last)), costs)
        for column, event in zip(self.columns[len(_rows.TOTALS):], self._events):
            if event >= min(first.nr_counts, last.nr_counts):
                values[column] = None
        if self._flags:
            values["FAULTS"] = None
        row = ctypes.POINTER(c.Row)()
        self._check(self._library.taskpmu_get(self._handle, self.tid, row))
        self._cleanup.callback(self._library.taskpmu_row_free, row)
        ours = c.GAP_TIME | sum(1 << event for event in set(self._events))
        return _rows.make("task", values, self._flags | _reader.flags_between(first, last, ours),
                          **_rows.identity(row.contents))
