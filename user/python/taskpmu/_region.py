# SPDX-License-Identifier: LGPL-2.1-or-later
"""Named regions, for "taskpmu stat --by region"."""

from __future__ import annotations

import os
from contextlib import ContextDecorator

from . import _library as c

# Outside "taskpmu stat", regions need neither the library nor the module.
_library = c.load() if "TASKPMU_REGIONS" in os.environ else None


class region(ContextDecorator):
    """A named region of the calling thread, as a 'with' block or a decorator."""

    def __init__(self, name: str) -> None:
        self._name = c.encode(name)

    def __enter__(self) -> None:
        if _library is not None:
            _library.taskpmu_region_enter(self._name, _probe)

    def __exit__(self, *exception: object) -> None:
        if _library is not None:
            _library.taskpmu_region_leave()


# Made once, as a decorator's is: otherwise too much would be subtracted for those.
_empty = region("")


def _empty_regions() -> None:
    with _empty:
        with _empty:
            pass
        with _empty:
            pass


_probe = c.Probe(_empty_regions)
