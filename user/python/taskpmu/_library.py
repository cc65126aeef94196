# SPDX-License-Identifier: LGPL-2.1-or-later
"""libtaskpmu's C interface. Structures that it allocates are cut after the last member used."""

from __future__ import annotations

import ctypes
import errno
import functools
import os
from ctypes import (POINTER, Structure, c_bool, c_char, c_char_p, c_int, c_int32, c_size_t, c_uint,
                    c_uint32, c_uint64, c_void_p)
from typing import Any

SONAME = "libtaskpmu.so.0"

MAX_EVENTS = 16
NONE = 2**64 - 1
SCOPE_PROCESS = 2
DUMP_SETTLE = 2
KIND_TASK = 0
KIND_DROPPED = 8
STATE_EXITED = 2
GAP_TIME = 2**31
REGION_UNCOUNTED = "\x7funcounted"


class Error(OSError):
    """Counting failed. The message gives the cause and the fix."""

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class Event(Structure):
    _fields_ = [("name", c_char * 64), ("column", c_char * 64), ("modes", c_uint32),
                ("nr_encodings", c_uint32), ("encodings", c_uint64 * 16),
                ("reserved", c_uint64 * 4)]


class Info(Structure):
    _fields_ = [("version", c_char_p), ("untraced", c_char_p), ("max_tasks", c_uint32),
                ("max_exited", c_uint32), ("privileged", c_bool), ("set_id", c_uint64),
                ("start_ns", c_uint64), ("kept", c_bool), ("shared", c_bool), ("direct", c_bool),
                ("nr_events", c_uint32), ("events", Event * MAX_EVENTS),
                ("index", c_uint32 * MAX_EVENTS), ("nr_missing", c_uint32 * MAX_EVENTS),
                ("nr_cpus", c_uint32)]


class Self(Structure):
    _fields_ = [("set_id", c_uint64), ("time_ns", c_uint64), ("switches", c_uint64),
                ("interrupts", c_uint64), ("faults", c_uint64), ("gap", c_uint32),
                ("partial", c_uint32), ("nr_counts", c_uint32), ("forks", c_uint32),
                ("count", c_uint64 * MAX_EVENTS)]


class SelfFlags(Structure):
    _anonymous_ = ["self"]
    _fields_ = [("nr_gaps", c_uint32), ("nr_partials", c_uint32), ("self", Self)]


class Tally(Structure):
    _fields_ = [("time_ns", c_uint64), ("calls", c_uint64), ("gap", c_uint32),
                ("partial", c_uint32), ("count", POINTER(c_uint64))]


class Row(Structure):
    _fields_ = [("kind", c_uint32), ("state", c_uint32), ("flags", c_uint32), ("cpu", c_int32),
                ("pid", c_int32), ("tid", c_int32), ("ppid", c_int32), ("nr_counts", c_uint32),
                ("id", c_uint64), ("parent", c_uint64), ("faults", c_uint64), ("name", c_char_p),
                ("own", Tally), ("hit", Tally * 3)]


class Snapshot(Structure):
    _fields_ = [("set_id", c_uint64), ("start_ns", c_uint64), ("end_ns", c_uint64),
                ("nr_untracked", c_uint64), ("nr_withheld", c_uint64), ("nr_events", c_uint32),
                ("nr_rows", c_size_t), ("rows", POINTER(POINTER(Row)))]


Probe = ctypes.CFUNCTYPE(None)

PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "taskpmu_meter_open": (c_int, [POINTER(c_void_p), c_char_p, c_char_p, c_size_t]),
    "taskpmu_meter_close": (None, [c_void_p]),
    "taskpmu_meter_handle": (c_void_p, [c_void_p]),
    "taskpmu_meter_read_raw": (c_int, [c_void_p, POINTER(SelfFlags)]),
    "taskpmu_error": (c_char_p, [c_void_p]),
    "taskpmu_error_fix": (c_char_p, [c_void_p]),
    "taskpmu_joined": (POINTER(Info), [c_void_p]),
    "taskpmu_watch": (c_int, [c_void_p, c_int, c_int]),
    "taskpmu_get": (c_int, [c_void_p, c_int, POINTER(POINTER(Row))]),
    "taskpmu_row_free": (None, [POINTER(Row)]),
    "taskpmu_dump": (c_int, [c_void_p, c_uint, POINTER(POINTER(Snapshot))]),
    "taskpmu_window": (c_int, [POINTER(Snapshot), POINTER(Snapshot), POINTER(POINTER(Snapshot))]),
    "taskpmu_snapshot_free": (None, [POINTER(Snapshot)]),
    "taskpmu_event_set_name": (c_int, [POINTER(Event), c_char_p]),
    "taskpmu_region_enter": (None, [c_char_p, Probe]),
    "taskpmu_region_leave": (None, []),
}


@functools.cache
def load() -> ctypes.PyDLL:
    """The library. Calls keep the interpreter lock: giving it up would cost a varying amount."""
    path = os.environ.get("TASKPMU_LIBRARY") or SONAME
    try:
        library = ctypes.PyDLL(path)
        for name, (result, arguments) in PROTOTYPES.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as cause:
        raise Error(errno.ENOENT, f"cannot load libtaskpmu ({cause}); install it with "
                    "'make install-user', or set TASKPMU_LIBRARY to its path") from None
    return library


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a NUL")
    return text.encode("utf-8", "surrogateescape")


def decode(text: bytes) -> str:
    return text.decode("utf-8", "backslashreplace")
