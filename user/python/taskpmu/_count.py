# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counting a block of code, without counting taskpmu.

Entering and leaving a block are each a pause: they read the thread's counters first and
last, and what lies between is taken out of every open block. The ways to the first read
and from the last are measured by rehearsing empty blocks, and taken out too.
"""

from __future__ import annotations

import gc
import os
import threading
import warnings
import weakref
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from . import _library as c
from . import _frame, _region, _rows
from ._block import Block
from ._reader import Pause, Reader, Reading, Values
from ._rows import Row

if TYPE_CHECKING:
    from pandas import DataFrame

# Of two blocks each. The interpreter adapts to code in its first few runs.
REHEARSALS = 15


class _Process:
    """What the blocks of all threads share. Pauses hold the lock."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.blocks: list[Block] = []  # the open ones
        self.reader: Reader | None = None  # theirs
        self.rehearsed: list[Count] | None = None
        # "as c" drops the Count that c was, inside the block. So blocks hold on to them all.
        self.counts: weakref.WeakSet[Count] = weakref.WeakSet()
        self.held: list[Count] = []


_process = _Process()


def _forget_blocks() -> None:
    global _process
    _process = _Process()


os.register_at_fork(after_in_child=_forget_blocks)


class Count:
    """What count() returns. The results are there once the block has ended."""

    # In a dictionary, they would cost more in a real block than in a rehearsed one.
    __slots__ = ("_events", "_children", "_list", "_result", "_block", "_reader", "_cleanup",
                 "_inside", "_before", "_first", "_last", "_after", "__dict__", "__weakref__")

    def __init__(self, *events: str, children: bool = False) -> None:
        c.load()
        self._events, self._children = events, children
        self._list = c.encode(",".join(events)) if events else None
        self._result: tuple[list[Row], Row] | None = None
        self._block: Block | None = None
        self._reader: Reader | None = None

    def __enter__(self) -> Count:
        reader, before = _process.reader, Reading()
        if reader is not None:
            reader.read(before)
        first = Reading()
        try:
            reader = self._begin(before, first)
        finally:
            if reader is not None:
                reader.read(first)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._reader is not None:
            self._reader.read(self._last)
        after = Reading()
        try:
            with _region.uncounted, _process.lock:
                self._end(after)
        finally:
            if (reader := _process.reader) is not None:
                reader.read(after)

    @property
    def rows(self) -> list[Row]:
        """A row for the calling thread, then one for each other task that ran."""
        return self._results()[0]

    @property
    def total(self) -> Row:
        """The sum of the rows."""
        return self._results()[1]

    def frame(self) -> DataFrame:
        """The rows for pandas: counts and IDs are Int64, ratios Float64, and text is string."""
        return _frame.frame((column, [row[column] for row in self.rows]) for column in self.total)

    def __getitem__(self, name: str) -> Any:
        """The total of a column or event: c["INSTR"] or c["instructions"]."""
        total, event = self.total, c.Event()
        if name in total:
            return total[name]
        if not c.load().taskpmu_event_set_name(event, c.encode(name)):
            if c.decode(event.column) in total:
                return total[c.decode(event.column)]
        counted = (column for column in total if column not in _rows.FIELDS)
        raise KeyError(f"{name} was not counted; there are {', '.join(counted)}")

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

    def _empty_blocks(self) -> None:
        """Two blocks that are made and entered as this one is."""
        events = self._events
        with count(*events):
            pass
        with count(*events):
            pass

    def _rehearse(self, reader: Reader) -> tuple[Values, Values]:
        """The cost inside an empty block, and between two."""
        twins: list[Count] = []
        _process.reader, _process.rehearsed = reader, twins
        try:
            for _ in range(REHEARSALS):
                self._empty_blocks()
        finally:
            _process.rehearsed = None
            _process.reader = reader if _process.blocks else None
        return (reader.typical([(twin._first, twin._last) for twin in twins[1:]]),
                reader.typical([(a._after, b._before) for a, b in zip(twins[::2], twins[1::2])]))

    @staticmethod
    def _pause(first: Reading, last: Reading, around: Values) -> None:
        for block in _process.blocks:
            block.pauses.append(Pause(threading.get_native_id(), first, last, around))
        _process.held.clear()
        if _process.blocks:
            _process.held.extend(_process.counts)

    def _begin(self, before: Reading, first: Reading) -> Reader:
        with _region.uncounted, _process.lock, ExitStack() as cleanup:
            if _process.rehearsed is not None and _process.reader is not None:
                _process.rehearsed.append(self)
                self._before, self._first, self._last = before, first, Reading()
                self._reader = _process.reader
                return self._reader

            between: Values = []
            self._pause(before, first, between)
            if self._block is not None:
                raise RuntimeError("this Count is in use; call taskpmu.count() again to nest")
            block = Block(cleanup, self._list, _process.reader)
            self._inside, between[:] = self._rehearse(block.reader)
            block.begin(self._children)

            self._before, self._first, self._last = before, first, Reading()
            self._result, self._block, self._reader = None, block, block.reader
            self._cleanup = cleanup.pop_all()
            _process.blocks.append(block)
            _process.reader = block.reader
            _process.counts.add(self)
            _process.held[:] = _process.counts
            # The block is not to pay for collecting our garbage.
            if gc.isenabled():
                gc.collect(0)
        return block.reader

    def _end(self, after: Reading) -> None:
        block, self._block, self._reader, self._after = self._block, None, None, after
        if block is None:
            return
        with self._cleanup:
            # A forked child shares the socket, and would take its parent's rows.
            if os.getpid() != block.pid:
                return
            _process.blocks.remove(block)
            if not _process.blocks:
                _process.reader = None
            self._pause(self._last, after, self._inside)
            self._result = block.finish(self._first, self._last, self._inside)
        for warning in block.warnings:
            warnings.warn(f"taskpmu: {warning}", stacklevel=3)


def count(*events: str, children: bool = False) -> Count:
    """Count a 'with' block: this process's threads, and the processes that they start.

    Events are named as for "taskpmu stat -e", as separate arguments or with commas.
    With none, those of the running set are counted, or else the default ones.
    With 'children', the processes that were started before the block are counted too.
    """
    return Count(*events, children=children)
