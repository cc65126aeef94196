# SPDX-License-Identifier: LGPL-2.1-or-later
"""Named regions, for "taskpmu stat --by region".

Each way to write a region has a probe of its own, from which the library learns its cost.
"""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import Any, TypeVar, cast

from . import _library as c

Function = TypeVar("Function", bound=Callable[..., Any])

# inspect's CO_GENERATOR, CO_COROUTINE and CO_ASYNC_GENERATOR.
SUSPENDS = 0x20 | 0x80 | 0x200

# Outside "taskpmu stat", regions need neither the library nor the module.
_library = c.load() if "TASKPMU_REGIONS" in os.environ else None


class region(ContextDecorator):
    """A named region of the calling thread, as a 'with' block or a decorator."""

    def __init__(self, name: str) -> None:
        self._name = c.encode(name)
        self._probe: object = _new_probe

    def __enter__(self) -> None:
        if _library is not None:
            probe, self._probe = self._probe, _reused_probe
            _library.taskpmu_region_enter(self._name, probe)

    def __exit__(self, *exception: object) -> None:
        if _library is not None:
            _library.taskpmu_region_leave()

    def __call__(self, function: Function) -> Function:
        if _library is None:
            return function
        if hasattr(function, "__code__") and function.__code__.co_flags & SUSPENDS:
            warnings.warn("taskpmu: this region counts only the making of a generator or "
                          "coroutine; put it around the code that runs it", stacklevel=2)
        name = self._name
        enter, leave = _library.taskpmu_region_enter, _library.taskpmu_region_leave

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            enter(name, _decorator_probe)
            try:
                return function(*args, **kwargs)
            finally:
                leave()

        return cast(Function, wrapper)


def _new_regions() -> None:
    with region("outer"):
        with region("first"):
            pass
        with region("second"):
            pass


def _reused_regions() -> None:
    with uncounted:
        with uncounted:
            pass
        with uncounted:
            pass


_new_probe: object = c.Probe(_new_regions)
_reused_probe: object = c.Probe(_reused_regions)

# For the package's own work.
uncounted = region(c.REGION_UNCOUNTED)
uncounted._probe = _reused_probe


@region("inner")
def _empty() -> None:
    pass


@region("outer")
def _decorated_regions() -> None:
    _empty()
    _empty()


_decorator_probe: object = c.Probe(_decorated_regions)
