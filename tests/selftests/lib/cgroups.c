// SPDX-License-Identifier: GPL-2.0-only
#include "cgroups.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_WORDS 64
#define WORD_SIZE 128

static char words[MAX_WORDS][WORD_SIZE];

/* One that still has tasks stays. */
static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	if (type == FTW_DP && walk->level)
		rmdir(path);
	return 0;
}

void cgroups_remove_all(void)
{
	nftw(CGROUPS, remove_one, 16, FTW_DEPTH);
}

void cgroups_mount(void)
{
	mkdir(CGROUPS, 0755);
	if (unshare(CLONE_NEWNS) || mount("none", CGROUPS, "cgroup2", 0, NULL))
		err(1, "cannot mount cgroup2");
	cgroups_remove_all();
}

static const char *file_of(const char *path, const char *file)
{
	static char text[PATH_MAX];

	snprintf(text, sizeof(text), CGROUPS "%s/%s", path, file);
	return text;
}

void cgroups_make(const char *path)
{
	if (mkdir(file_of(path, ""), 0755) && errno != EEXIST)
		err(1, "cannot make the cgroup %s", path);
}

void cgroups_move(const char *path, pid_t pid)
{
	cgroups_make(path);
	rig_write(file_of(path, "cgroup.procs"), "%d", pid);
}

void cgroups_remove(const char *path)
{
	if (rmdir(file_of(path, "")))
		err(1, "cannot remove the cgroup %s", path);
}

static bool is_flagged(const struct taskpmu_row *row)
{
	return (row->own.gap | row->own.partial) & 1;
}

static void set_word(size_t index, const char *key, const char *suffix,
		     const struct taskpmu_row *row)
{
	REQUIRE(index < MAX_WORDS);
	snprintf(words[index], WORD_SIZE, "%s%s=%" PRIu64 "%s", key, suffix, row->own.count[0],
		 is_flagged(row) ? "!" : "");
}

static const char *join_words(size_t count)
{
	static char text[sizeof(words) + 1];
	char *end = text;

	*end = '\0';
	for (size_t i = 0; i < count; i++)
		end = stpcpy(stpcpy(end, i ? " " : ""), words[i]);
	return text;
}

const char *cgroups_parts(const struct taskpmu_snapshot *dump, pid_t tid)
{
	size_t count = 0;
	char user[16];

	rig_for_each_row(row, dump) {
		if (row->kind != TASKPMU_KIND_TASK || row->tid != tid)
			continue;
		snprintf(user, sizeof(user), ":%u", row->uid);
		set_word(count++, row->cgroup ?: "unknown", row->uid ? user : "", row);
	}
	return join_words(count);
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(a, b);
}

const char *cgroups_totals(const struct taskpmu_snapshot *groups)
{
	size_t count = 0;
	char user[16];

	rig_for_each_row(row, groups) {
		if (row->cpu >= 0 || (!row->own.count[0] && !is_flagged(row)))
			continue;
		snprintf(user, sizeof(user), "%u", row->uid);
		if (row->kind == TASKPMU_KIND_DROPPED)
			set_word(count++, "dropped", "", row);
		else if (groups->by == TASKPMU_BY_USER)
			set_word(count++, user, "", row);
		else
			set_word(count++, row->cgroup ?: row->name, "", row);
	}
	qsort(words, count, WORD_SIZE, compare_words);
	return join_words(count);
}
