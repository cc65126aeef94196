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

#include "row.h"

#define DEVICE "/dev/" TASKPMU_DEVICE_NAME

/* The set is copied, so that reads need not touch the handle, which is for one thread. */
struct taskpmu_meter {
	struct taskpmu *handle;
	int device;
	bool has_causes; /* an older module has no TASKPMU_IOC_READ_FLAGS */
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

static bool has_event(const struct taskpmu_info *set, const struct taskpmu_event *event)
{
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (taskpmu_event_equal(&set->events[i], event))
			return true;
	}
	return false;
}

/* Events that were added to a set for chosen CPUs would miss what runs on the others. */
static bool needs_own_set(struct taskpmu *handle, const struct taskpmu_event *events, size_t count)
{
	const struct taskpmu_info *set;

	if (!count || taskpmu_status(handle, &set) || !set->privileged || !set->nr_cpus)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!has_event(set, &events[i]))
			return true;
	}
	return false;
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
	error = taskpmu_start(handle, events, count, NULL, 0,
			      needs_own_set(handle, events, count) ? 0 : TASKPMU_START_JOIN);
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
	meter->has_causes = !ioctl(meter->device, TASKPMU_IOC_BIND, &meter->set_id) ||
			    errno != ENOTTY;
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

static inline __attribute__((always_inline)) void fill(const struct taskpmu_meter *meter,
						       const struct taskpmu_self *self,
						       struct taskpmu_sample *sample)
{
	unsigned int i, index;

	sample->time_ns = self->time_ns;
	sample->switches = self->switches;
	sample->interrupts = self->interrupts;
	sample->faults = self->faults;
	sample->gap = self->gap & TASKPMU_GAP_TIME;
	sample->partial = self->partial & TASKPMU_GAP_TIME;
	memset(sample->count, 0xff, sizeof(sample->count));
	for (i = 0; i < meter->nr_events; i++) {
		index = meter->index[i];
		if (index >= self->nr_counts)
			continue;
		sample->count[i] = self->count[index];
		sample->gap |= (self->gap >> index & 1) << i;
		sample->partial |= (self->partial >> index & 1) << i;
	}
}

int taskpmu_meter_read(const struct taskpmu_meter *meter, struct taskpmu_sample *sample)
{
	struct taskpmu_self self;

	if (ioctl(meter->device, TASKPMU_IOC_READ, &self))
		return -errno;
	if (self.set_id != meter->set_id)
		return -ESRCH;
	fill(meter, &self, sample);
	return 0;
}

int taskpmu_meter_read_raw(const struct taskpmu_meter *meter, struct taskpmu_self_flags *raw)
{
	raw->nr_gaps = 0;
	raw->nr_partials = 0;
	if (meter->has_causes ? ioctl(meter->device, TASKPMU_IOC_READ_FLAGS, raw) :
				ioctl(meter->device, TASKPMU_IOC_READ, &raw->self))
		return -errno;
	return raw->self.set_id == meter->set_id ? 0 : -ESRCH;
}

int taskpmu_meter_take(const struct taskpmu_meter *meter, struct taskpmu_reading *reading)
{
	struct taskpmu_self_flags raw;
	int error = taskpmu_meter_read_raw(meter, &raw);

	if (error)
		return error;
	fill(meter, &raw.self, &reading->sample);
	reading->causes = (struct taskpmu_causes){ raw.nr_gaps, raw.nr_partials };
	return 0;
}

/* Totals go backwards between the readings of two threads, or across a fork. */
static void subtract(uint64_t *value, uint64_t earlier, uint32_t *gap, uint32_t bit)
{
	if (*value >= earlier)
		*value -= earlier;
	else
		*gap |= bit;
}

void taskpmu_meter_window(const struct taskpmu_reading *earlier,
			  const struct taskpmu_reading *later, struct taskpmu_sample *window)
{
	const struct taskpmu_sample *old = &earlier->sample;
	struct taskpmu_sample rise = later->sample;

	if (!client_flags_apply(earlier->causes.gaps, later->causes.gaps))
		rise.gap = 0;
	if (!client_flags_apply(earlier->causes.partials, later->causes.partials))
		rise.partial = 0;
	subtract(&rise.time_ns, old->time_ns, &rise.gap, TASKPMU_GAP_TIME);
	subtract(&rise.switches, old->switches, &rise.gap, TASKPMU_GAP_TIME);
	subtract(&rise.interrupts, old->interrupts, &rise.gap, TASKPMU_GAP_TIME);
	subtract(&rise.faults, old->faults, &rise.gap, TASKPMU_GAP_TIME);
	for (unsigned int i = 0; i < TASKPMU_MAX_EVENTS; i++) {
		if (old->count[i] == TASKPMU_NONE)
			rise.count[i] = TASKPMU_NONE;
		else if (rise.count[i] != TASKPMU_NONE)
			subtract(&rise.count[i], old->count[i], &rise.gap, 1U << i);
	}
	*window = rise;
}
