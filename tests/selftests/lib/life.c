// SPDX-License-Identifier: GPL-2.0-only
#include "life.h"

#include <glob.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_MAX_TASKS  131072
#define DEFAULT_MAX_EXITED 65536
#define DEFAULT_MAX_GROUPS 16384

static uint64_t random_state;

long life_size(long brief, long full)
{
	return getenv("LONG") ? full : brief;
}

static struct taskpmu *new_handle(void)
{
	struct taskpmu *handle = taskpmu_new();

	if (!handle)
		err(1, "taskpmu_new");
	return handle;
}

const struct taskpmu_info *life_status(void)
{
	static struct taskpmu *handle;
	const struct taskpmu_info *info;

	/* A new socket each time, since the caller may have forked or changed its user. */
	taskpmu_free(handle);
	handle = new_handle();
	if (taskpmu_status(handle, &info))
		errx(1, "%s", taskpmu_error(handle));
	return info;
}

void life_reset(void)
{
	struct taskpmu *handle = new_handle();

	taskpmu_stop(handle);
	taskpmu_free(handle);
	/* The children of the earlier test may hold its sockets a moment longer. */
	while (life_status()->set_id)
		usleep(10000);
	life_limit("max_tasks", DEFAULT_MAX_TASKS);
	life_limit("max_exited", DEFAULT_MAX_EXITED);
	life_limit("max_groups", DEFAULT_MAX_GROUPS);
}

void life_limit(const char *parameter, unsigned int value)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/module/taskpmu/parameters/%s", parameter);
	rig_write(path, "%u", value);
}

struct taskpmu *life_join(const char *events)
{
	struct taskpmu *handle = new_handle();

	if (rig_try(handle, events))
		errx(1, "%s", taskpmu_error(handle));
	return handle;
}

int life_keep(const char *events, unsigned int flags)
{
	struct taskpmu *handle = life_join(events);
	int err = taskpmu_start(handle, NULL, 0, NULL, 0, TASKPMU_START_KEEP | flags);

	taskpmu_free(handle);
	return err;
}

struct taskpmu *life_watch(const char *events, enum taskpmu_scope scope, pid_t pid)
{
	struct taskpmu *handle = life_join(events);

	if (taskpmu_watch(handle, scope, pid))
		errx(1, "%s", taskpmu_error(handle));
	return handle;
}

struct taskpmu_snapshot *life_dump(struct taskpmu *handle)
{
	struct taskpmu_snapshot *dump;

	if (taskpmu_dump(handle, TASKPMU_DUMP_SETTLE, &dump))
		errx(1, "%s", taskpmu_error(handle));
	return dump;
}

struct taskpmu_snapshot *life_window(struct taskpmu *handle, struct taskpmu_snapshot **last)
{
	struct taskpmu_snapshot *dump = life_dump(handle), *window;

	if (taskpmu_window(*last, dump, &window))
		errx(1, "two dumps make no window");
	taskpmu_snapshot_free(*last);
	*last = dump;
	return window;
}

struct taskpmu_snapshot *life_groups(struct taskpmu *handle, enum taskpmu_by by)
{
	struct taskpmu_snapshot *dump;

	if (taskpmu_dump_groups(handle, by, 0, &dump))
		errx(1, "%s", taskpmu_error(handle));
	return dump;
}

const struct taskpmu_row *life_task(const struct taskpmu_snapshot *dump, pid_t tid)
{
	rig_for_each_row(row, dump) {
		if (row->kind == TASKPMU_KIND_TASK && row->tid == tid)
			return row;
	}
	return NULL;
}

const struct taskpmu_row *life_kind(const struct taskpmu_snapshot *dump, enum taskpmu_kind kind)
{
	rig_for_each_row(row, dump) {
		if (row->kind == kind)
			return row;
	}
	return NULL;
}

uint64_t life_count(const struct taskpmu_snapshot *dump, pid_t tid, unsigned int event)
{
	const struct taskpmu_tally *own = &rig_task(dump, tid)->own;

	return (own->gap | own->partial) >> event & 1 ? TASKPMU_NONE : own->count[event];
}

void life_act_as(uid_t uid)
{
	if (seteuid(ROOT) || setegid(uid) || seteuid(uid))
		err(1, "seteuid");
}

void life_become(uid_t uid)
{
	life_act_as(ROOT);
	if (setgroups(0, NULL) || setresgid(uid, uid, uid) || setresuid(uid, uid, uid))
		err(1, "cannot become user %u", uid);
	/* A change of user has cleared both. */
	prctl(PR_SET_DUMPABLE, 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

pid_t life_await_stop(pid_t child)
{
	int status;

	if (waitpid(child, &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
		errx(1, "child %d did not stop", child);
	return child;
}

pid_t life_spawn(uid_t uid, const char *program, const char *argument)
{
	pid_t child = rig_fork();

	if (child)
		return life_await_stop(child);
	/* The parent's sockets must end when it closes them. */
	closefrom(STDERR_FILENO + 1);
	life_become(uid);
	raise(SIGSTOP);
	execlp(program, program, argument, NULL);
	err(1, "%s", program);
}

pid_t life_incrementer(uint64_t amount)
{
	pid_t child = rig_fork();

	if (child)
		return life_await_stop(child);
	closefrom(STDERR_FILENO + 1);
	raise(SIGSTOP);
	rig_increment(amount);
	_exit(0);
}

pid_t life_finish(pid_t child)
{
	kill(child, SIGCONT);
	rig_reap(child);
	return child;
}

void life_step(pid_t child)
{
	kill(child, SIGCONT);
	life_await_stop(child);
}

void life_kill(pid_t child)
{
	if (kill(child, SIGKILL) || waitpid(child, NULL, 0) < 0)
		err(1, "cannot end child %d", child);
}

void life_brief(int (*work)(void *), void *argument)
{
	static char stack[65536] __attribute__((aligned(16)));
	pid_t child = clone(work, stack + sizeof(stack),
			    CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_FS | SIGCHLD, argument);

	if (child < 0)
		err(1, "clone");
	rig_reap(child);
}

void life_seed(unsigned int stream)
{
	const char *seed = getenv("SEED") ?: "1";

	if (!random_state) {
		printf("# SEED=%s\n", seed);
		fflush(stdout);
	}
	random_state = strtoull(seed, NULL, 0) * 2 + (2 * stream + 1) * 0x9e3779b97f4a7c15ULL;
}

/* xorshift64*, so that a seed means the same with every C library. */
uint64_t life_random(void)
{
	random_state ^= random_state >> 12;
	random_state ^= random_state << 25;
	random_state ^= random_state >> 27;
	return random_state * 0x2545f4914f6cdd1dULL;
}

uint32_t life_below(uint32_t limit)
{
	return (life_random() >> 32) % limit;
}

void *life_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

long life_figure(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	char line[512];

	if (!file)
		err(1, "%s", path);
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key))) {
			fclose(file);
			return strtol(line + strlen(key), NULL, 10);
		}
	}
	errx(1, "%s has no '%s'", path, key);
}

long life_kernel_kb(void)
{
	glob_t caches = {};

	sleep(2);
	glob("/sys/kernel/slab/*/shrink", 0, NULL, &caches);
	for (size_t i = 0; i < caches.gl_pathc; i++)
		rig_write(caches.gl_pathv[i], "1");
	globfree(&caches);
	rig_write("/proc/sys/vm/stat_refresh", "1");
	return life_figure("/proc/meminfo", "SUnreclaim:") +
	       life_figure("/proc/meminfo", "VmallocUsed:") +
	       life_figure("/proc/meminfo", "Percpu:");
}

bool life_has_checkers(void)
{
	return !access("/sys/kernel/debug/kmemleak", F_OK);
}
