// SPDX-License-Identifier: LGPL-2.1-or-later
/* A thread's read of its own counters. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <taskpmu/region.h>

#define DEVICE "/dev/" TASKPMU_DEVICE_NAME

/* The set is copied, so that reads need not touch the handle, which is for one thread. */
struct taskpmu_meter {
	struct taskpmu *handle;
	int device;
	uint64_t set_id;
	uint32_t nr_events;
	uint32_t index[TASKPMU_MAX_EVENTS];
};

static int explain(int error, const char *cause, const char *fix, char *err, size_t size)
{
	if (err && size)
		snprintf(err, size, "%s%s%s", cause, *fix ? "; " : "", fix);
	return error;
}

static int join(struct taskpmu *handle, const char *list, char *err, size_t size)
{
	struct taskpmu_event events[TASKPMU_MAX_EVENTS] = {};
	size_t count = 0;
	int error = 0;

	if (list) {
		error = taskpmu_events_parse(NULL, list, events, TASKPMU_MAX_EVENTS, &count, err,
					     size);
		if (error)
			return error;
	}
	/* Joining first accepts a set that counts on chosen CPUs only. */
	error = taskpmu_start(handle, events, count, NULL, 0, TASKPMU_START_JOIN);
	if (error == -ESRCH) {
		if (!list) {
			error = taskpmu_events_default(NULL, events, TASKPMU_MAX_EVENTS, &count,
						       err, size);
			if (error && error != -ENODEV)
				return error;
		}
		do
			error = taskpmu_start(handle, events, count, NULL, 0, 0);
		while (error == -ENOSPC && !list && taskpmu_events_shrink(events, &count));
	}
	if (error)
		return explain(error, taskpmu_error(handle), taskpmu_error_fix(handle), err, size);
	return 0;
}

static int explain_untracked(const struct taskpmu_info *set, char *err, size_t size)
{
	char cause[256];

	snprintf(cause, sizeof(cause), "the module has no record for this thread%s%s",
		 set->untracked_cause ? ": " : "", set->untracked_cause ?: "");
	return explain(-ENOBUFS, cause, set->untracked_fix ?: "", err, size);
}

static int prepare(struct taskpmu_meter *meter, const char *events, char *err, size_t size)
{
	const struct taskpmu_info *set;
	struct taskpmu_sample sample;
	int error = join(meter->handle, events, err, size);

	if (error)
		return error;
	set = taskpmu_joined(meter->handle);
	meter->set_id = set->set_id;
	meter->nr_events = set->nr_events;
	memcpy(meter->index, set->index, sizeof(meter->index));

	meter->device = open(DEVICE, O_RDONLY | O_CLOEXEC);
	if (meter->device < 0)
		return explain(-errno, "cannot open " DEVICE,
			       "check its mode; a container must be given the device", err, size);
	error = taskpmu_meter_read(meter, &sample);
	if (error == -ENOBUFS)
		return explain_untracked(set, err, size);
	if (error)
		return explain(error, "this thread may not read its counters",
			       "a set-user-ID or undumpable program needs CAP_PERFMON", err, size);
	return 0;
}

int taskpmu_meter_open(struct taskpmu_meter **result, const char *events, char *err, size_t size)
{
	struct taskpmu_meter *meter = calloc(1, sizeof(*meter));
	int error;

	if (meter) {
		meter->device = -1;
		meter->handle = taskpmu_new();
	}
	if (!meter || !meter->handle)
		error = explain(-ENOMEM, "out of memory", "", err, size);
	else
		error = prepare(meter, events, err, size);
	if (error)
		taskpmu_meter_close(meter);
	else
		*result = meter;
	return error;
}

void taskpmu_meter_close(struct taskpmu_meter *meter)
{
	if (!meter)
		return;
	if (meter->device >= 0)
		close(meter->device);
	if (meter->handle)
		taskpmu_free(meter->handle);
	free(meter);
}

struct taskpmu *taskpmu_meter_handle(const struct taskpmu_meter *meter)
{
	return meter->handle;
}

int taskpmu_meter_read(const struct taskpmu_meter *meter, struct taskpmu_sample *sample)
{
	struct taskpmu_self self;
	unsigned int i, index;

	if (ioctl(meter->device, TASKPMU_IOC_READ, &self))
		return -errno;
	if (self.set_id != meter->set_id)
		return -ESRCH;
	sample->time_ns = self.time_ns;
	sample->switches = self.switches;
	sample->interrupts = self.interrupts;
	sample->faults = self.faults;
	sample->gap = self.gap & TASKPMU_GAP_TIME;
	sample->partial = self.partial & TASKPMU_GAP_TIME;
	memset(sample->count, 0xff, sizeof(sample->count));
	for (i = 0; i < meter->nr_events; i++) {
		index = meter->index[i];
		if (index >= self.nr_counts)
			continue;
		sample->count[i] = self.count[index];
		sample->gap |= (self.gap >> index & 1) << i;
		sample->partial |= (self.partial >> index & 1) << i;
	}
	return 0;
}
