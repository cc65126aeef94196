// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "count/family.h"

struct process {
	pid_t pid, parent;
	bool live;
};

void pids_add(struct pids *pids, pid_t pid)
{
	pids->list = xgrow(pids->list, &pids->capacity, pids->count, sizeof(pid));
	pids->list[pids->count++] = pid;
}

/* What is not known, as of a task that is gone, is 0. */
static struct process read_process(pid_t id)
{
	char *path = g_strdup_printf("/proc/%d/status", id), *line = NULL;
	FILE *file = fopen(path, "re");
	struct process process = {};
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		char *value = line, *key = strsep(&value, "\t");

		if (!value)
			continue;
		if (!strcmp(key, "State:"))
			process.live = *value != 'Z' && *value != 'X';
		else if (!strcmp(key, "Tgid:"))
			process.pid = (pid_t)strtol(value, NULL, 10);
		else if (!strcmp(key, "PPid:"))
			process.parent = (pid_t)strtol(value, NULL, 10);
		else if (!strcmp(key, "Threads:"))
			process.live |= strtol(value, NULL, 10) > 1;
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
	return process;
}

struct pids family_children(const pid_t *ids, size_t nr_ids)
{
	DIR *folder = opendir("/proc");
	struct pids children = {};
	struct map parents = {};
	struct dirent *entry;

	for (size_t i = 0; i < nr_ids; i++)
		map_put(&parents, read_process(ids[i]).pid, i);
	while (folder && (entry = readdir(folder))) {
		struct process process;
		uint64_t id;

		if (!parse_u64(entry->d_name, &id) || (pid_t)id == getpid())
			continue;
		process = read_process((pid_t)id);
		if (process.live && process.parent && map_get(&parents, process.parent) != MAP_NONE)
			pids_add(&children, process.pid);
	}
	if (folder)
		closedir(folder);
	map_free(&parents);
	return children;
}

void family_walk(const pid_t *ids, size_t nr_ids, void (*visit)(void *context, pid_t pid),
		 void *context)
{
	struct pids generation = family_children(ids, nr_ids);

	while (generation.count) {
		struct pids parents = generation;

		for (size_t i = 0; i < parents.count; i++)
			visit(context, parents.list[i]);
		generation = family_children(parents.list, parents.count);
		free(parents.list);
	}
}
