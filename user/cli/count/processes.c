// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <unistd.h>

#include "count/processes.h"
#include "lib/sysfile.h"

#define STATUS	      "/proc/%d/status"
#define HOLDERS_SHOWN 8

/* The next process in the folder /proc, or 0. */
static pid_t next_process(GDir *proc)
{
	const char *name;
	uint64_t pid;

	while (proc && (name = g_dir_read_name(proc))) {
		if (parse_u64(name, &pid))
			return (pid_t)pid;
	}
	return 0;
}

/* 0 for a task that is gone. */
static size_t status_number(pid_t id, const char *key)
{
	return sysfile_number(sysfile_field(key, STATUS, id), 10);
}

static bool is_live(pid_t pid)
{
	g_autofree char *state = sysfile_field("State", STATUS, pid);

	return state && (!strchr("ZX", *state) || status_number(pid, "Threads") > 1);
}

GArray *processes_children(const pid_t *ids, size_t nr_ids)
{
	GArray *children = g_array_new(false, false, sizeof(pid_t));
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	pid_t pid;

	for (size_t i = 0; i < nr_ids; i++)
		g_hash_table_add(parents, GSIZE_TO_POINTER(status_number(ids[i], "Tgid")));
	while ((pid = next_process(proc))) {
		size_t parent = pid == getpid() ? 0 : status_number(pid, "PPid");

		if (parent && g_hash_table_contains(parents, GSIZE_TO_POINTER(parent)) &&
		    is_live(pid))
			g_array_append_val(children, pid);
	}
	return children;
}

void processes_walk(const pid_t *ids, size_t nr_ids, void (*visit)(void *context, pid_t pid),
		    void *context)
{
	g_autoptr(GArray) children = processes_children(ids, nr_ids);

	for (size_t i = 0; i < children->len; i++)
		visit(context, g_array_index(children, pid_t, i));
	if (children->len)
		processes_walk(&g_array_index(children, pid_t, 0), children->len, visit, context);
}

static bool has_perf_event(pid_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
	g_autoptr(GDir) fds = g_dir_open(folder, 0, NULL);
	const char *fd;

	while (fds && (fd = g_dir_read_name(fds))) {
		g_autofree char *path = g_build_filename(folder, fd, NULL);
		g_autofree char *target = g_file_read_link(path, NULL);

		if (!g_strcmp0(target, "anon_inode:[perf_event]"))
			return true;
	}
	return false;
}

char *processes_with_perf_events(void)
{
	g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);
	unsigned int count = 0;
	char *list = NULL;
	pid_t pid;

	while (count <= HOLDERS_SHOWN && (pid = next_process(proc))) {
		g_autofree char *name = has_perf_event(pid) ? sysfile_line("/proc/%d/comm", pid) :
							      NULL;

		if (name && count++ < HOLDERS_SHOWN)
			list_append(&list, ", ", "%s (pid %d)", name, pid);
		else if (name)
			list_append(&list, ", ", "and more");
	}
	return list;
}
