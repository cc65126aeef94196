# SPDX-License-Identifier: LGPL-2.1-or-later
"""Rows in the standard schema: making, summing and showing them."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import Any

from . import _library as c

# Counts are int, IPC is float, KIND, NAME, STATE and FLAGS are str, and NA is None.
Row = dict[str, Any]

FIELDS = ["KIND", "ID", "PID", "TID", "PPID", "NAME", "CPU", "STATE", "FLAGS"]
TOTALS = ["TIME_NS", "SWITCHES", "INTERRUPTS", "FAULTS"]
FLAGS = ["partial", "gap", "overflow"]
SHOWN_ROWS = 20


def make(kind: str, values: dict[str, int | None], flags: set[str], **fields: object) -> Row:
    row: Row = {**dict.fromkeys(FIELDS), **fields, **values, "KIND": kind}
    row["FLAGS"] = "+".join(flag for flag in FLAGS if flag in flags)
    if "CYCLES" in row and "INSTR" in row:
        known = row["CYCLES"] and row["INSTR"] is not None
        row["IPC"] = round(row["INSTR"] / row["CYCLES"], 4) if known else None
    return row


def flags_of(tally: c.Tally) -> set[str]:
    return {flag for flag in ("partial", "gap") if getattr(tally, flag)}


def known(value: int) -> int | None:
    return None if value in (-1, c.NONE) else value


def identity(row: c.Row) -> dict[str, object]:
    return {"ID": known(row.id), "PID": known(row.pid), "TID": known(row.tid),
            "PPID": known(row.ppid), "NAME": c.decode(row.name),
            "STATE": "exited" if row.state == c.STATE_EXITED else "live"}


def values_of(row: c.Row, columns: Sequence[str]) -> dict[str, int | None]:
    totals = [row.own.time_ns, row.own.calls, sum(hit.calls for hit in row.hit), row.faults]
    return dict(zip(columns, map(known, totals + row.own.count[:row.nr_counts])))


def total(rows: Sequence[Row], columns: Sequence[str], flags: set[str]) -> Row:
    values: dict[str, int | None] = {}
    for column in columns:
        parts = [row[column] for row in rows if row[column] is not None]
        values[column] = sum(parts) if parts else None
    return make("total", values, flags.union(*(row["FLAGS"].split("+") for row in rows)))


def show(value: object) -> str:
    if value is None:
        return "NA"
    if isinstance(value, int):
        return f"{value:,}"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(value))


def cells(rows: Sequence[Row], whole: Row) -> list[list[str]]:
    """A heading, the longest-running rows, and the total if there are several."""
    columns = [column for column in whole if column not in FIELDS]
    columns += ["FLAGS"] if whole["FLAGS"] else []

    def line(row: Row) -> list[str]:
        return [show(row["NAME"] or row["KIND"]), str(row["TID"] or ""),
                *(show(row[column]) for column in columns)]

    longest = sorted(rows, key=lambda row: -(row["TIME_NS"] or 0))
    lines = [["NAME", "TID", *columns], *map(line, longest[:SHOWN_ROWS])]
    if len(rows) > SHOWN_ROWS:
        counts = [column for column in columns if column not in ("IPC", "FLAGS")]
        rest = total(longest[SHOWN_ROWS:], counts, set())
        lines.append(line({**rest, "NAME": f"{len(rows) - SHOWN_ROWS} more"}))
    if len(rows) > 1 or whole["FLAGS"]:
        lines.append(line(whole))
    return lines


def as_text(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
                     for name, *rest in lines)


def as_html(lines: list[list[str]]) -> str:
    def row(line: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in line)}</tr>"

    body = "".join(row(line, "td") for line in lines[1:])
    return f'<table class="tex2jax_ignore">{row(lines[0], "th")}{body}</table>'
