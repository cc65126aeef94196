# SPDX-License-Identifier: LGPL-2.1-or-later
"""Exact per-task hardware counts.

    with taskpmu.count("instructions") as c:
        work()
    print(c["instructions"])
    c.frame()

In IPython, "%load_ext taskpmu" gives the cell magic %%taskpmu.
"""

from ._count import Count, count
from ._frame import read_csv
from ._library import Error
from ._magic import load_ipython_extension
from ._region import region
from ._rows import Row

__all__ = ["Count", "Error", "Row", "count", "load_ipython_extension", "read_csv", "region"]
