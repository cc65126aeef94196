// SPDX-License-Identifier: GPL-2.0-only
/* Naming cgroups. */
#include "cgroup.h"

#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/nsproxy.h>
#include <linux/slab.h>

#ifdef CONFIG_CGROUPS
#define DEEPER "/..."

/* For a path that is too long, kernels return an error, its length, or what they wrote. */
static bool try_level(char *buffer, struct cgroup *cgroup, int level)
{
	const int room = TASKPMU_PATH_SIZE - strlen(DEEPER);
	int length = cgroup_path(cgroup_ancestor(cgroup, level), buffer, room);

	return length > 0 && length < room - 1;
}

/* A cgroup that is too deep is named after the deepest ancestor that fits. */
static void write_path(char *buffer, struct cgroup *cgroup)
{
	int fits = 0, too_deep = min(cgroup->level, TASKPMU_PATH_SIZE / 2), level;

	if (cgroup->level == too_deep && try_level(buffer, cgroup, too_deep))
		return;
	while (too_deep - fits > 1) {
		level = (fits + too_deep) / 2;
		if (try_level(buffer, cgroup, level))
			fits = level;
		else
			too_deep = level;
		cond_resched();
	}
	try_level(buffer, cgroup, fits);
	strlcat(buffer, fits ? DEEPER : "...", TASKPMU_PATH_SIZE);
}

struct taskpmu_path *taskpmu_path_of(struct taskpmu_paths *paths, struct cgroup *cgroup)
{
	u64 id = cgroup_id(cgroup);
	struct taskpmu_path **cached = &paths->cache[hash_64(id, TASKPMU_PATH_CACHE_BITS)];
	struct taskpmu_path *path = *cached;
	int length;

	if (path && path->id == id)
		return taskpmu_path_get(path);

	write_path(paths->buffer, cgroup);
	length = strlen(paths->buffer);
	/* What was subtracted under a path must be added under it too. */
	path = kmalloc(struct_size(path, text, length + 1), GFP_KERNEL | __GFP_NOFAIL);
	refcount_set(&path->refs, 2);
	path->hash = jhash(paths->buffer, length, paths->seed);
	path->id = id;
	path->length = length;
	memcpy(path->text, paths->buffer, length + 1);
	taskpmu_path_put(*cached);
	*cached = path;
	return path;
}

struct taskpmu_path *taskpmu_path_of_namespace(struct taskpmu_paths *paths)
{
	return taskpmu_path_of(paths, current->nsproxy->cgroup_ns->root_cset->dfl_cgrp);
}
#endif

void taskpmu_path_put(struct taskpmu_path *path)
{
	if (path && refcount_dec_and_test(&path->refs))
		kfree(path);
}

void taskpmu_paths_free(struct taskpmu_paths *paths)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(paths->cache); i++)
		taskpmu_path_put(paths->cache[i]);
}

const char *taskpmu_path_from(const struct taskpmu_path *root, const struct taskpmu_path *path)
{
	const char *rest;

	if (!root || !path)
		return NULL;
	if (root->length == 1)
		return path->text;
	if (strncmp(path->text, root->text, root->length))
		return NULL;
	rest = path->text + root->length;
	if (!*rest)
		return "/";
	return *rest == '/' ? rest : NULL;
}
