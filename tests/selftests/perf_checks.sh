#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# perf's own checks of its output, from the kernel's source, pass on "taskpmu perf stat".
# ci: --arch arm64 --extra ynl --extra perf-checks
# stress: --arch arm64 --extra ynl --extra perf-checks --append LONG=1
# timeout: 300
. /tests/lib/tap.sh

CHECKS=/usr/share/perf-checks

mkdir bin
printf '#!/bin/sh\nexec taskpmu perf "$@"\n' >bin/perf
# Busybox wants one more X in a template.
printf '#!/bin/sh\nexec busybox mktemp "$1"X\n' >bin/mktemp
# Python is slow to start, so what the JSON check gives its linter is saved, and linted at once.
cat >bin/save <<'END'
#!/bin/sh
cat ${4:+"$4"} >"saved$2"
END
chmod +x bin/*
export PYTHON=save

for suite in csv:12 json:12 ${LONG:+std:11}; do
	PATH=$PWD/bin:$PATH bash "$CHECKS/stat+${suite%:*}_output.sh" >log 2>&1
	status=$?
	[ $status = 0 ] || note "$(cat log)"
	check_eq "${suite%:*}: every check passes" "$status $(grep -c Success log)" "0 ${suite#*:}"
done
check_eq "json: and so does its linter" "$(python3 - $CHECKS/lib/perf_json_output_lint.py saved* <<'END'
import sys

linter, *files = sys.argv[1:]
code = compile(open(linter).read(), linter, "exec")
for name in files:
    assert "counter-value" in open(name).read(), name
    sys.argv = [linter, name.removeprefix("saved"), "--file", name]
    exec(code, {})
print(len(files))
END
)" 12
finish
