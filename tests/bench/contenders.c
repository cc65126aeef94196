// SPDX-License-Identifier: GPL-2.0-only
/* The ways of counting that the benchmark compares. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <taskpmu/region.h>

#include "bench.h"

#define OTHER_TURNS 100000ULL

static struct taskpmu *handle, *reaper;
static struct taskpmu_meter *meter;
static struct taskpmu_regions *regions;
static int device;
static pid_t other;

static void must(int error)
{
	if (error)
		errx(1, "%s", taskpmu_error(handle));
}

static void join(const struct trial *trial, unsigned int flags)
{
	handle = taskpmu_new();
	if (!handle)
		err(1, "taskpmu_new");
	must(taskpmu_start(handle, trial->events, trial->nr_events, NULL, 0, flags));
	if (!taskpmu_joined(handle)->direct)
		warnx("this machine's counters are read through perf, not directly");
	device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY | O_CLOEXEC);
	if (device < 0)
		err(1, "/dev/" TASKPMU_DEVICE_NAME);
}

static void module_join(const struct trial *trial)
{
	join(trial, 0);
}

/* As "taskpmu stat" does, so that interrupts are also recorded by source and victim. */
static void module_watch(const struct trial *trial)
{
	join(trial, TASKPMU_START_WATCHED_ONLY);
	must(taskpmu_watch(handle, TASKPMU_SCOPE_PROCESS, getpid()));
}

/* As "taskpmu stat -a" does. */
static void module_watch_all(const struct trial *trial)
{
	module_join(trial);
	must(taskpmu_watch(handle, TASKPMU_SCOPE_ALL, 0));
}

/* Counts a process that stands still, so that the load is nobody's concern. */
static void module_watch_other(const struct trial *trial)
{
	other = fork();
	if (other < 0)
		err(1, "fork");
	if (!other) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		raise(SIGSTOP);
		spin(OTHER_TURNS);
		_exit(0);
	}
	waitpid(other, NULL, WUNTRACED);
	join(trial, TASKPMU_START_WATCHED_ONLY);
	must(taskpmu_watch(handle, TASKPMU_SCOPE_PROCESS, other));
}

/* The other process's loop shows that the set was counting all along. */
static void module_check_other(const struct trial *trial)
{
	const struct sched_param higher = { .sched_priority = 2 };
	struct taskpmu_snapshot *snapshot;
	bool counted = false;
	size_t i;

	/* It must outrank the load's threads, which yield for ever. */
	if (sched_setscheduler(other, SCHED_FIFO, &higher) || kill(other, SIGCONT) ||
	    waitpid(other, NULL, 0) != other)
		err(1, "cannot run the counted process");
	must(taskpmu_dump(handle, 0, &snapshot));
	for (i = 0; i < snapshot->nr_rows; i++) {
		const struct taskpmu_row *row = snapshot->rows[i];

		counted |= row->kind == TASKPMU_KIND_TASK && row->pid == other && !row->own.gap &&
			   row->own.count[1] >= 2 * OTHER_TURNS;
	}
	if (!counted)
		errx(1, "taskpmu did not count the other process");
	taskpmu_snapshot_free(snapshot);
}

static void module_leave(const struct trial *trial)
{
	const struct taskpmu_info *info;
	int tries;

	module_join(trial);
	taskpmu_free(handle);
	handle = taskpmu_new();
	if (!handle)
		err(1, "taskpmu_new");
	for (tries = 0; tries < 100; tries++) {
		usleep(100000);
		must(taskpmu_status(handle, &info));
		if (!info->set_id)
			return;
	}
	errx(1, "the counter set did not end");
}

/* The module reaps exited tasks in batches, but also before any dump, even an empty one. */
static void module_reap(void)
{
	if (!reaper) {
		reaper = taskpmu_new();
		if (!reaper || taskpmu_start(reaper, NULL, 0, NULL, 0, TASKPMU_START_JOIN))
			errx(1, "cannot join the counter set");
	}
	if (taskpmu_drain(reaper))
		errx(1, "%s", taskpmu_error(reaper));
}

static void module_collect(void)
{
	struct taskpmu_snapshot *snapshot;
	size_t i;

	must(taskpmu_dump(handle, 0, &snapshot));
	for (i = 0; i < snapshot->nr_rows; i++)
		if (snapshot->rows[i]->kind == TASKPMU_KIND_DROPPED)
			errx(1, "taskpmu dropped rows");
	if (snapshot->nr_untracked)
		errx(1, "taskpmu did not count every task");
	taskpmu_snapshot_free(snapshot);
}

static void module_read(void)
{
	struct taskpmu_self self;

	if (ioctl(device, TASKPMU_IOC_READ, &self))
		err(1, "the self-read failed");
}

static void module_check(const struct trial *trial)
{
	const struct taskpmu_info *info;
	struct taskpmu_self self;

	must(taskpmu_status(handle, &info));
	if (info->nr_untracked)
		errx(1, "taskpmu did not count every task");
	if (ioctl(device, TASKPMU_IOC_READ, &self) || self.gap ||
	    !self.count[taskpmu_joined(handle)->index[0]])
		errx(1, "taskpmu did not count exactly");
}

static void library_start(const struct trial *trial)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];

	module_watch(trial);
	if (taskpmu_meter_open(&meter, NULL, why, sizeof(why)))
		errx(1, "%s", why);
}

static void library_read(void)
{
	struct taskpmu_sample sample;

	if (taskpmu_meter_read(meter, &sample))
		errx(1, "the self-read failed");
}

static void outer_region_start(const struct trial *trial)
{
	module_watch(trial);
	if (taskpmu_regions_open(&regions, taskpmu_joined(handle), 0) ||
	    taskpmu_regions_attach(regions))
		errx(1, "cannot collect regions");
}

static void region_start(const struct trial *trial)
{
	outer_region_start(trial);
	taskpmu_region_begin("outer");
}

static void region_mark(void)
{
	taskpmu_region_begin("inner");
	taskpmu_region_end();
}

static void region_check(const struct trial *trial)
{
	module_check(trial);
	if (taskpmu_regions_faults(regions, TASKPMU_REGION_NO_READ))
		errx(1, "the markers could not read the counters");
}

static void kept_start(const struct trial *trial)
{
	join(trial, TASKPMU_START_KEEP);
}

static void kept_stop(const struct trial *trial)
{
	must(taskpmu_stop(handle));
}

static const char *const our_stat[] = { "taskpmu", "stat", "-o", "/dev/null", NULL };

static const char *const our_cgroups[] = {
	"taskpmu", "stat", "-a", "--by", "cgroup", "-o", "/dev/null", NULL,
};

/* The short way to name each event again for each cgroup of -G. */
static const char *const perf_cgroups[] = {
	"perf", "stat", "-x,", "-o", PERF_REPORT, "-a", "--for-each-cgroup=^" CGROUP_PARENT "/",
	NULL,
};

static const char *const perf_stat[] = { "perf", "stat", "-x,", "-o", PERF_REPORT, NULL };

/* Without samples and side records: only the totals per thread. */
static const char *const perf_record[] = {
	"perf",		"record",	  "-q", "-s",	     "--no-samples",
	"--no-buildid", "--no-bpf-event", "-o", "/dev/null", NULL,
};

const struct contender contenders[NR_CONTENDERS] = {
	[NOBODY] = { .name = "nothing counts" },
	[FLOOR] = { .name = "empty probes", .module = "empty_probe" },
	[TASKPMU] = {
		.name = "taskpmu",
		.module = "taskpmu",
		.start = module_watch,
		.collect = module_reap,
		.discard = module_collect,
		.read = module_read,
		.check = module_check,
	},
	[MACHINE] = {
		.name = "taskpmu, whole machine",
		.module = "taskpmu",
		.start = module_watch_all,
		.check = module_check,
	},
	[BYSTANDER] = {
		.name = "taskpmu, counting another process",
		.module = "taskpmu",
		.start = module_watch_other,
		.check = module_check_other,
	},
	[UNWATCHED] = {
		.name = "taskpmu, rows freed unread",
		.module = "taskpmu",
		.start = module_join,
		.collect = module_reap,
		.check = module_check,
	},
	[DELIVERED] = {
		.name = "taskpmu, rows delivered to a reader",
		.module = "taskpmu",
		.start = module_watch,
		.collect = module_collect,
		.check = module_check,
	},
	[NO_SET] = { .name = "taskpmu, no set running", .module = "taskpmu", .start = module_leave },
	[METER] = {
		.name = "taskpmu_meter_read()",
		.module = "taskpmu",
		.start = library_start,
		.read = library_read,
		.check = module_check,
	},
	[OUTER_REGION] = {
		.name = "taskpmu",
		.module = "taskpmu",
		.start = outer_region_start,
		.read = region_mark,
		.check = region_check,
	},
	[REGION] = {
		.name = "taskpmu, inside another region",
		.module = "taskpmu",
		.start = region_start,
		.read = region_mark,
		.check = region_check,
	},
	[IDLE_REGION] = { .name = "taskpmu, without the module", .read = region_mark },
	[KEPT] = { .name = "taskpmu", .module = "taskpmu", .start = kept_start, .check = kept_stop },
	[STAT] = { .name = "taskpmu stat", .module = "taskpmu", .wrapper = our_stat },
	[STAT_CGROUPS] = {
		.name = "taskpmu stat -a --by cgroup",
		.module = "taskpmu",
		.wrapper = our_cgroups,
	},
	[BPF] = { .name = "BPF", .start = totals_start, .check = totals_check },
	[PERF_READ] = { .name = "perf's group read()", .start = group_start, .read = group_read },
	[PERF_MAPPED] = {
		.name = "perf's mapped pages",
		.start = mapped_start,
		.read = mapped_read,
		.check = mapped_check,
	},
	[PERF_STAT] = {
		.name = "perf stat",
		.wrapper = perf_stat,
		.has_counted = perf_stat_has_counted,
	},
	[PERF_RECORD] = { .name = "perf record -s", .wrapper = perf_record },
	[PERF_CGROUPS] = {
		.name = "perf stat -G, 100 cgroups",
		.wrapper = perf_cgroups,
		.has_counted = perf_stat_has_counted,
	},
};
