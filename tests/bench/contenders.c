// SPDX-License-Identifier: GPL-2.0-only
/* The ways of counting that the benchmark compares. */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <taskpmu/region.h>

#include "bench.h"

static struct taskpmu *handle, *reaper;
static struct taskpmu_meter *meter;
static struct taskpmu_regions *regions;
static int device, group;

static void must(int error)
{
	if (error)
		errx(1, "%s", taskpmu_error(handle));
}

static void module_join(const struct trial *trial)
{
	handle = taskpmu_new();
	if (!handle)
		err(1, "taskpmu_new");
	must(taskpmu_start(handle, trial->events, trial->nr_events, NULL, 0, 0));
	if (!taskpmu_joined(handle)->direct)
		warnx("this machine's counters are read through perf, not directly");
	device = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY | O_CLOEXEC);
	if (device < 0)
		err(1, "/dev/" TASKPMU_DEVICE_NAME);
}

/* As "taskpmu stat" does, so that interrupts are also recorded by source and victim. */
static void module_watch(const struct trial *trial)
{
	module_join(trial);
	must(taskpmu_watch(handle, TASKPMU_SCOPE_PROCESS, getpid()));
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

static void region_start(const struct trial *trial)
{
	module_watch(trial);
	if (taskpmu_regions_open(&regions, taskpmu_joined(handle), 0) ||
	    taskpmu_regions_attach(regions))
		errx(1, "cannot collect regions");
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

static void group_start(const struct trial *trial)
{
	size_t i;

	group = counter_open(&trial->events[0], 0, -1, -1, true, PERF_FORMAT_GROUP);
	for (i = 1; i < trial->nr_events; i++)
		counter_open(&trial->events[i], 0, -1, group, false, PERF_FORMAT_GROUP);
}

static void group_read(void)
{
	uint64_t values[1 + MAX_EVENTS];

	if (read(group, values, sizeof(values)) <= 0)
		errx(1, "cannot read perf's group");
}

static const char *const perf_stat[] = { "perf", "stat", "-o", "/dev/null", NULL };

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
	[REGION] = {
		.name = "taskpmu",
		.module = "taskpmu",
		.start = region_start,
		.read = region_mark,
		.check = region_check,
	},
	[IDLE_REGION] = { .name = "taskpmu, without the module", .read = region_mark },
	[BPF] = { .name = "BPF", .start = totals_start, .check = totals_check },
	[PERF_READ] = { .name = "perf's group read()", .start = group_start, .read = group_read },
	[PERF_STAT] = { .name = "perf stat", .wrapper = perf_stat },
	[PERF_RECORD] = { .name = "perf record -s", .wrapper = perf_record },
};
