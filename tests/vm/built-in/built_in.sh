# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# ci: --arch arm64
# A kernel with CONFIG_TASKPMU=y counts with no module; "make test-built-in" runs this.
. /tests/lib/tap.sh

check_match "it is linked in" "$(grep -m1 ' taskpmu_set_' /proc/kallsyms)" 'taskpmu_set_[a-z_.0-9]+$'
check "there is no module to load" test ! -e /modules/taskpmu.ko
check_match "a loop counts exactly" "$(taskpmu stat -f shell -- loop 1234567)" ' INSTR=1234567 '
finish
