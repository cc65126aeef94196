# SPDX-License-Identifier: LGPL-2.1-or-later
"""The %%taskpmu cell magic."""

from __future__ import annotations

import ast
import builtins
import getopt
import importlib
import shlex
from types import CodeType
from typing import Any

from ._count import Count
from ._library import Error

NO_STATEMENTS, NO_EXPRESSION = compile("", "", "exec"), compile("None", "", "eval")


class _Cell(Count):
    """Running compiled code has a cost of its own, so the empty blocks are empty cells."""

    began = False

    def run(self, statements: CodeType, expression: CodeType, *scopes: dict[str, Any]) -> object:
        with self:
            self.began = True
            exec(statements, *scopes)
            return eval(expression, *scopes)

    def _empty_blocks(self) -> None:
        scope: dict[str, Any] = {"__builtins__": builtins}
        _Cell().run(NO_STATEMENTS, NO_EXPRESSION, scope, scope)
        _Cell().run(NO_STATEMENTS, NO_EXPRESSION, scope, scope)


def _parse(line: str) -> tuple[list[str], str | None, set[str]]:
    options, events = getopt.gnu_getopt(shlex.split(line), "e:o:q", ["children"])
    events = [value for option, value in options if option == "-e"] + events
    variable = dict(options).get("-o")
    if variable is not None and not variable.isidentifier():
        raise ValueError(f"-o needs the name of a variable, not {variable!r}")
    return events, variable, set(dict(options))


def _run(shell: Any, line: str, cell: str) -> object:
    usage_error = importlib.import_module("IPython.core.error").UsageError
    try:
        events, variable, flags = _parse(line)
    except (getopt.GetoptError, ValueError) as cause:
        raise usage_error(f"{cause}; see %%taskpmu?") from None

    # Compiling is no part of the cell's work.
    source = shell.transform_cell(cell)
    name = shell.compile.cache(source)
    tree = shell.transform_ast(shell.compile.ast_parse(source, name))
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    statements = shell.compile(tree, name, "exec")
    expression = shell.compile(ast.Expression(last), name, "eval") if last else NO_EXPRESSION

    counts = None
    try:
        counts = _Cell(*events, children="--children" in flags)
        value = counts.run(statements, expression, shell.user_global_ns, shell.user_ns)
    except Error as cause:
        if counts and counts.began:
            raise
        raise usage_error(str(cause)) from None
    finally:
        if variable and counts and counts.began:
            shell.user_ns[variable] = counts
    if "-q" not in flags:
        importlib.import_module("IPython.display").display(counts)
    return value


def load_ipython_extension(shell: Any) -> None:
    """Called by "%load_ext taskpmu"."""

    def taskpmu(line: str, cell: str) -> object:
        """Count a cell, and show a row for each task that ran.

        %%taskpmu [-e EVENTS]... [-o NAME] [-q] [--children]

        -e EVENTS   as for "taskpmu stat"; default: those of the running set
        -o NAME     keep the result in this variable
        -q          show no table
        --children  also count the processes that were started before the cell
        """
        return _run(shell, line, cell)

    shell.register_magic_function(taskpmu, "cell")
