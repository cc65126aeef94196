# SPDX-License-Identifier: LGPL-2.1-or-later
"""The %%taskpmu cell magic."""

from __future__ import annotations

import ast
import getopt
import importlib
import shlex
from typing import Any

from ._count import Count
from ._library import Error


def _parse(line: str) -> tuple[list[str], str | None, bool]:
    options, events = getopt.gnu_getopt(shlex.split(line), "e:o:q")
    events = [value for option, value in options if option == "-e"] + events
    variable = dict(options).get("-o")
    if variable is not None and not variable.isidentifier():
        raise ValueError(f"-o needs the name of a variable, not {variable!r}")
    return events, variable, "-q" in dict(options)


def _run(shell: Any, line: str, cell: str) -> object:
    usage_error = importlib.import_module("IPython.core.error").UsageError
    try:
        events, variable, quiet = _parse(line)
    except (getopt.GetoptError, ValueError) as cause:
        raise usage_error(f"{cause}; see %%taskpmu?") from None

    # Compiling is no part of the cell's work.
    source = shell.transform_cell(cell)
    name = shell.compile.cache(source)
    tree = shell.transform_ast(shell.compile.ast_parse(source, name))
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    statements = shell.compile(tree, name, "exec")
    expression = shell.compile(ast.Expression(last), name, "eval") if last else None
    scopes = shell.user_global_ns, shell.user_ns

    began = False
    try:
        with Count(*events) as counts:
            began = True
            if variable:
                shell.user_ns[variable] = counts
            exec(statements, *scopes)
            value = eval(expression, *scopes) if expression else None
    except Error as cause:
        if began:
            raise
        raise usage_error(str(cause)) from None
    if not quiet:
        importlib.import_module("IPython.display").display(counts)
    return value


def load_ipython_extension(shell: Any) -> None:
    """Called by "%load_ext taskpmu"."""

    def taskpmu(line: str, cell: str) -> object:
        """Count a cell, and show a row for each task that ran.

        %%taskpmu [-e EVENTS]... [-o NAME] [-q]

        -e EVENTS  as for "taskpmu stat"; default: those of the running set
        -o NAME    keep the result in this variable
        -q         show no table
        """
        return _run(shell, line, cell)

    shell.register_magic_function(taskpmu, "cell")
