# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# Cgroup v2 for a shell test. Source this first: it starts the test again in a mount namespace.

export CG=/sys/fs/cgroup

if [ ! -e $CG/cgroup.procs ]; then
	# shellcheck disable=SC2016 # for the inner shell
	exec /usr/bin/unshare --mount sh -c 'mount -t cgroup2 none $CG && exec sh "$0"' "$0"
fi

# inside PATH COMMAND...: runs the command in that cgroup, which is made if need be.
inside() {
	mkdir -p "$CG$1"
	# shellcheck disable=SC2016
	sh -c 'echo $$ >"$CG$0/cgroup.procs" && exec "$@"' "$@"
}

remove_cgroups() {
	find $CG -mindepth 1 -depth -type d -exec rmdir {} +
}
