// SPDX-License-Identifier: GPL-2.0-only
/* Naming cgroups. */
#include "cgroup.h"

#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/nsproxy.h>
#include <linux/slab.h>

#ifdef CONFIG_CGROUPS
#define DEEPER "/..."

/* Returns the length. A cgroup that is too deep is named after an ancestor. */
static int write_path(char *buffer, struct cgroup *cgroup)
{
	int level = min(cgroup->level, TASKPMU_PATH_SIZE / 2), length;
	const int room = TASKPMU_PATH_SIZE - strlen(DEEPER);

	for (;; level--) {
		length = cgroup_path(cgroup_ancestor(cgroup, level), buffer, room);
		if (!level || (length > 0 && length < room))
			break;
		cond_resched();
	}
	return level == cgroup->level ? length : strlcat(buffer, DEEPER, TASKPMU_PATH_SIZE);
}

struct taskpmu_path *taskpmu_path_of(struct taskpmu_paths *paths, struct cgroup *cgroup)
{
	u64 id = cgroup_id(cgroup);
	struct taskpmu_path **cached = &paths->cache[hash_64(id, TASKPMU_PATH_CACHE_BITS)];
	struct taskpmu_path *path = *cached;
	int length;

	if (path && path->id == id)
		return taskpmu_path_get(path);

	length = write_path(paths->buffer, cgroup);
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
