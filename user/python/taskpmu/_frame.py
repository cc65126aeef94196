# SPDX-License-Identifier: LGPL-2.1-or-later
"""Rows as a pandas DataFrame, in types that hold NA without turning into floats."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

# Their values may look like numbers, or all be NA.
TEXT_COLUMN = re.compile(
    r"KIND|NAME|STATE|FLAGS|THREAD|CPU_LIST|WORKLOAD|RUN|STARTED|CPU_MODEL|KERNEL|TAG_.*")
RATIO_COLUMN = re.compile(r"IPC(_.*)?|.*_(PER_TRIAL|MPKI|PCT)(_.*)?|(.*_)?COVERAGE")

NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
FORMULA_GUARD = re.compile(r"^'(?='*[-=+@])")


def _dtype(column: str, values: Sequence[Any]) -> str:
    kinds = set(map(type, values))
    if TEXT_COLUMN.fullmatch(column) or str in kinds:
        return "string"
    if RATIO_COLUMN.fullmatch(column) or float in kinds:
        return "Float64"
    # Signed where it can be, since the difference of two unsigned counts wraps.
    return "UInt64" if any(value >= 2**63 for value in values if value) else "Int64"


def frame(columns: Iterable[tuple[str, Sequence[Any]]]) -> DataFrame:
    try:
        import pandas
    except ImportError as cause:
        raise ImportError(f"a DataFrame needs pandas ({cause}); install python3-pandas, "
                          "or run 'pip install pandas'") from None
    return pandas.DataFrame({name: pandas.array(values, dtype=_dtype(name, values))
                             for name, values in columns})


def _text(field: str) -> str:
    if field.startswith('"'):
        field = field[1:-1].replace('""', '"')
    return FORMULA_GUARD.sub("", field)


def _values(column: str, fields: Sequence[str]) -> list[Any]:
    if TEXT_COLUMN.fullmatch(column) or not all(f == "NA" or NUMBER.fullmatch(f) for f in fields):
        return [None if field == "NA" else _text(field) for field in fields]
    return [None if f == "NA" else float(f) if "." in f else int(f) for f in fields]


def read_csv(path: str | os.PathLike[str], separator: str = ",") -> DataFrame:
    """A file of "-f csv", in the types of Count.frame(). Give a separator as for "-x"."""
    # The csv module cannot tell NA from the quoted name "NA".
    mark = re.escape(separator)
    field = re.compile(f'("(?:[^"]|"")*"|[^{mark}]*){mark}')
    with open(path, encoding="utf-8") as file:
        lines = [field.findall(line.rstrip("\n") + separator) for line in file]
    if not lines or "KIND" not in lines[0]:
        raise ValueError(f"{path} has no column KIND; write it with '-f csv', and pass any "
                         "separator that '-x' chose")
    for number, fields in enumerate(lines, 1):
        if len(fields) != len(lines[0]):
            raise ValueError(f"{path}:{number}: {len(fields)} fields, and the header has "
                             f"{len(lines[0])}; was the file cut short?")
    return frame((_text(name), _values(_text(name), fields)) for name, *fields in zip(*lines))
