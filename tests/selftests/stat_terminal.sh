#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# stat on a terminal: Ctrl-C, and progress.
# ci: --arch arm64 --extra python
. /tests/lib/tap.sh

# on_terminal KEYS COMMAND...: once it prints "ready", presses Ctrl-C KEYS times.
on_terminal() {
	python3 -IS - "$@" <<'EOF'
import os, sys, time

pid, terminal = os.forkpty()
if not pid:
    os.execvp(sys.argv[2], sys.argv[2:])
keys, seen = int(sys.argv[1]), b""
try:
    while more := os.read(terminal, 4096):
        seen += more
        while keys and b"ready" in seen:
            time.sleep(0.2)
            os.write(terminal, b"\x03")
            keys -= 1
except OSError:
    pass
print(seen.decode().replace("\r", ""))
print("status", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
EOF
}

screen=$(on_terminal 1 taskpmu stat -r 5 -- sh -c 'echo ready; exec sleep 1000')
check_match "repeats show progress" "$screen" 'run 1 of 5'
check_match "Ctrl-C still reports" "$screen" '^sleep '
check_match "and ends the repeats" "$screen" 'stopped after 1 of 5 runs'
check_match "with the command's status" "$screen" '^status 130'

screen=$(on_terminal 2 taskpmu stat -- sh -c 'trap "" INT; echo ready; exec sleep 1000')
check_match "a second Ctrl-C does not wait for the command" "$screen" '1 task was still running'

screen=$(on_terminal 0 taskpmu stat --passes -e r0:u,r0:k,r0:uk,r8:k,r8:uk,r11:k,r11:uk,r11:u -- true)
check_match "passes show progress" "$screen" 'pass 1 of 2'
finish
