/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups of the v2 hierarchy, and their paths. Without cgroups, both are NULL. */
#ifndef TASKPMU_CGROUP_H
#define TASKPMU_CGROUP_H

#include <linux/cgroup.h>
#include <linux/refcount.h>
#include <uapi/linux/taskpmu.h>

#define TASKPMU_PATH_CACHE_BITS 8

/* From the root of the hierarchy. It outlives its cgroup, which it does not hold. */
struct taskpmu_path {
	refcount_t refs;
	u32 hash;
	u64 id;
	unsigned int length;
	char text[];
};

/* Under the set's mutex. */
struct taskpmu_paths {
	struct taskpmu_path *cache[1 << TASKPMU_PATH_CACHE_BITS];
	u32 seed;
	char buffer[TASKPMU_PATH_SIZE];
};

#ifdef CONFIG_CGROUPS
/* These two need RCU. The first gives a pointer to compare, the second a reference. */
static inline struct cgroup *taskpmu_cgroup_of(struct task_struct *task)
{
	return task_dfl_cgroup(task);
}

static inline struct cgroup *taskpmu_cgroup_get_of(struct task_struct *task)
{
	struct cgroup *cgroup;

	/* It fails only if the task has moved on. */
	do
		cgroup = task_dfl_cgroup(task);
	while (!cgroup_tryget(cgroup));
	return cgroup;
}

static inline void taskpmu_cgroup_get(struct cgroup *cgroup)
{
	cgroup_get(cgroup);
}

static inline void taskpmu_cgroup_put(struct cgroup *cgroup)
{
	if (cgroup)
		cgroup_put(cgroup);
}

/* These two give a reference, and may sleep. */
struct taskpmu_path *taskpmu_path_of(struct taskpmu_paths *paths, struct cgroup *cgroup);
/* Of the root of current's cgroup namespace. */
struct taskpmu_path *taskpmu_path_of_namespace(struct taskpmu_paths *paths);
#else
static inline struct cgroup *taskpmu_cgroup_of(struct task_struct *task) { return NULL; }
static inline struct cgroup *taskpmu_cgroup_get_of(struct task_struct *task) { return NULL; }
static inline void taskpmu_cgroup_get(struct cgroup *cgroup) {}
static inline void taskpmu_cgroup_put(struct cgroup *cgroup) {}

static inline struct taskpmu_path *taskpmu_path_of(struct taskpmu_paths *paths,
						   struct cgroup *cgroup)
{
	return NULL;
}

static inline struct taskpmu_path *taskpmu_path_of_namespace(struct taskpmu_paths *paths)
{
	return NULL;
}
#endif

static inline struct taskpmu_path *taskpmu_path_get(struct taskpmu_path *path)
{
	if (path)
		refcount_inc(&path->refs);
	return path;
}

void taskpmu_path_put(struct taskpmu_path *path);
void taskpmu_paths_free(struct taskpmu_paths *paths);

/* @path as seen from @root, for as long as @path lasts; NULL if it is not below. */
const char *taskpmu_path_from(const struct taskpmu_path *root, const struct taskpmu_path *path);

#endif
