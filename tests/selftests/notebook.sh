#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The cell magic in real IPython, and its rows in real pandas, as an ordinary user.
#
# stress: --arch arm64 --smp 4 --extra notebook
# timeout: 900

. /tests/lib/tap.sh

taskpmu start --share -e cycles >/dev/null 2>&1
check "the cell magic and pandas" as_user python3 /tests/python/notebook.py
taskpmu stop >/dev/null 2>&1
finish
