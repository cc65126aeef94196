// SPDX-License-Identifier: GPL-2.0-only
/* Who may be holding the counters. The kernel does not say, but open perf events are a hint. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "count/session.h"

#define HOLDERS_SHOWN 8

static bool has_perf_event(uint64_t pid)
{
	static const char wanted[] = "anon_inode:[perf_event]";
	char *path = g_strdup_printf("/proc/%d/fd", (int)pid), link[sizeof(wanted)];
	DIR *fds = opendir(path);
	const struct dirent *fd;
	bool found = false;

	free(path);
	if (!fds)
		return false;
	while (!found && (fd = readdir(fds)))
		found = readlinkat(dirfd(fds), fd->d_name, link, sizeof(link)) ==
				sizeof(link) - 1 &&
			!memcmp(link, wanted, sizeof(link) - 1);
	closedir(fds);
	return found;
}

static char *add_holder(char *list, uint64_t pid)
{
	char *path = g_strdup_printf("/proc/%d/comm", (int)pid), name[TASKPMU_ROW_NAME_SIZE],
	     *holder;
	FILE *file = fopen(path, "re");

	free(path);
	if (!file)
		return list;
	if (fgets(name, sizeof(name), file)) {
		holder = g_strdup_printf("%.*s (pid %d)", (int)strcspn(name, "\n"), name, (int)pid);
		list = append_name(list, holder);
		free(holder);
	}
	fclose(file);
	return list;
}

char *holders_describe(void)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	unsigned int count = 0;
	char *list = NULL;
	uint64_t pid;

	if (!processes)
		return NULL;
	while (count <= HOLDERS_SHOWN && (entry = readdir(processes))) {
		if (parse_u64(entry->d_name, &pid) && has_perf_event(pid))
			list = count++ < HOLDERS_SHOWN ? add_holder(list, pid) :
							 append_name(list, "and more");
	}
	closedir(processes);
	return list;
}
