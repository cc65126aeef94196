#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# The kernel's own YNL client, given only our spec, uses every command.
# ci: --arch arm64 --extra ynl --extra perf-checks
exec python3 /tests/lib/ynl_peer.py
