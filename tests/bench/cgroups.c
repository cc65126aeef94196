// SPDX-License-Identifier: GPL-2.0-only
/* The benchmark's cgroups. They are threaded, so that one process can be in all. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench.h"

#define PARENT "/sys/fs/cgroup/" CGROUP_PARENT

static const char *path_of(unsigned int index, const char *file)
{
	static char path[128];

	snprintf(path, sizeof(path), PARENT "/%u/%s", index, file);
	return path;
}

static void make_folder(const char *path)
{
	if (mkdir(path, 0755) && errno != EEXIST)
		err(1, "cannot make %s", path);
}

void cgroups_make(void)
{
	unsigned int i;

	if (access("/sys/fs/cgroup/cgroup.threads", F_OK))
		errx(1, "mount cgroup2 on /sys/fs/cgroup, or choose other rows");
	make_folder(PARENT);
	for (i = 0; i < NR_CGROUPS; i++) {
		make_folder(path_of(i, ""));
		write_setting(path_of(i, "cgroup.type"), "threaded");
	}
}

void cgroups_remove(void)
{
	unsigned int i;

	for (i = 0; i < NR_CGROUPS; i++)
		rmdir(path_of(i, ""));
	if (rmdir(PARENT))
		warn("cannot remove " PARENT);
}

void cgroups_enter(void)
{
	write_setting(path_of(0, "cgroup.procs"), "%d", getpid());
}

void cgroups_place(pid_t thread, unsigned int index)
{
	write_setting(path_of(index, "cgroup.threads"), "%d", thread);
}
