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

#include "meter_lease.h"
#include "row.h"

#define DEVICE "/dev/" TASKPMU_DEVICE_NAME

/* The set is copied, so that reads need not touch the handle, which is for one thread. */
struct taskpmu_meter {
	struct meter_leases leases;
	struct taskpmu *handle;
	int device;
	bool has_causes; /* an older module has no TASKPMU_IOC_READ_FLAGS */
	uint64_t set_id;
	uint32_t nr_events;
	uint32_t index[TASKPMU_MAX_EVENTS];
	enum lease_obstacle obstacle;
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

static enum lease_obstacle open_leases(struct taskpmu_meter *meter, const struct taskpmu_info *set)
{
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (set->events[i].modes != TASKPMU_COUNT_USER)
			return LEASE_KERNEL_EVENTS;
		if (set->nr_missing[i])
			return LEASE_MISSING_EVENTS;
	}
	if (!set->nr_events)
		return LEASE_INDIRECT;
	return taskpmu_meter_leases_open(&meter->leases, meter->device, meter->index,
					 meter->nr_events);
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
	meter->obstacle = open_leases(meter, set);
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
	taskpmu_meter_leases_close(&meter->leases);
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

bool taskpmu_meter_leased(const struct taskpmu_meter *meter, const char **cause, const char **fix)
{
	const char *unused;

	taskpmu_lease_explain(meter->obstacle, cause ?: &unused, fix ?: &unused);
	return !meter->obstacle;
}

ALWAYS_INLINE void fill(const struct taskpmu_meter *meter, const struct taskpmu_self *self,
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

static int call_raw(const struct taskpmu_meter *meter, struct taskpmu_self_flags *raw)
{
	raw->nr_gaps = 0;
	raw->nr_partials = 0;
	if (meter->has_causes ? ioctl(meter->device, TASKPMU_IOC_READ_FLAGS, raw) :
				ioctl(meter->device, TASKPMU_IOC_READ, &raw->self))
		return -errno;
	return raw->self.set_id == meter->set_id ? 0 : -ESRCH;
}

static __attribute__((noinline)) int call_sample(const struct taskpmu_meter *meter,
						 struct taskpmu_sample *sample)
{
	struct taskpmu_self self;

	if (ioctl(meter->device, TASKPMU_IOC_READ, &self))
		return -errno;
	if (self.set_id != meter->set_id)
		return -ESRCH;
	fill(meter, &self, sample);
	return 0;
}

/* @causes may be NULL. */
static __attribute__((noinline)) int copy_totals(const struct taskpmu_meter *meter,
						 struct taskpmu_sample *sample,
						 struct taskpmu_causes *causes,
						 const struct taskpmu_self_flags *raw)
{
	fill(meter, &raw->self, sample);
	if (causes)
		*causes = (struct taskpmu_causes){ raw->nr_gaps, raw->nr_partials };
	return 0;
}

static int call_reading(const struct taskpmu_meter *meter, struct taskpmu_sample *sample,
			struct taskpmu_causes *causes)
{
	struct taskpmu_self_flags raw;

	return call_raw(meter, &raw) ?: copy_totals(meter, sample, causes, &raw);
}

/*
 * A read under a lease. Programs take the difference of two reads for a constant and what lies
 * between, so it takes the same instructions whether or not it must first renew the lease.
 *
 * A signal handler may renew the lease at any point. The word then differs from the token.
 */
struct attempt {
	const uint64_t *word;
	uint64_t token;
	uint64_t renewed; /* not 0 if the lease has just been asked for */
	long status;
};

/* Whether counters may be read. */
ALWAYS_INLINE bool attempt_begin(struct attempt *attempt, const struct lessor *lessor,
				 struct taskpmu_lease *lease)
{
	const uint64_t *words = lessor->words;

	attempt->renewed = lease_word(&words[lease->word]) ^ lease->token;
	attempt->status = lease_renew_if(attempt->renewed, lessor->device, lease);
	attempt->word = &words[lease->word];
	attempt->token = lease->token;
	return lease_holds(attempt->word, attempt->token) && lease_serves(lessor, lease);
}

/* Whether the totals of a lease are from this very read, as when the module refused one. */
ALWAYS_INLINE bool attempt_has_totals(const struct attempt *attempt)
{
	return attempt->renewed && attempt->status >= 0;
}

ALWAYS_INLINE uint64_t read_slot(const struct taskpmu_lease *lease, size_t slot)
{
	const uint32_t *counters = lease->counter;

	/* Or the compiler works out this address anew for each slot. */
	__asm__("" : "+r"(counters));
	return lease_count(lease, slot, lease_read(lease_selector(counters[slot])));
}

/* From the set's order of events to the meter's. */
ALWAYS_INLINE uint32_t own_bits(const struct taskpmu_meter *meter, uint32_t bits)
{
	uint32_t result = bits & TASKPMU_GAP_TIME;

	for (uint32_t i = 0; i < meter->nr_events; i++)
		result |= (bits >> meter->index[i] & 1) << i;
	return result;
}

/* @causes may be NULL. */
ALWAYS_INLINE int read_leased(const struct taskpmu_meter *meter, struct taskpmu_sample *sample,
			      struct taskpmu_causes *causes, struct taskpmu_lease *lease)
{
	const struct taskpmu_self *self = &lease->read.self;
	const uint32_t *index = meter->index;
	uint64_t *count = sample->count;
	struct attempt attempt;

	/* First, since a page fault would end the lease. */
	memset(sample, 0xff, sizeof(*sample));
	if (attempt_begin(&attempt, &meter->leases.lessor, lease)) {
		sample->switches = self->switches;
		sample->interrupts = self->interrupts;
		sample->faults = self->faults;
		sample->gap = sample->partial = 0;
		if (__builtin_expect(self->gap || self->partial, false)) {
			sample->gap = own_bits(meter, self->gap);
			sample->partial = own_bits(meter, self->partial);
		}
		if (causes)
			*causes = (struct taskpmu_causes){ lease->read.nr_gaps,
							   lease->read.nr_partials };
		do
			*count++ = read_slot(lease, *index++);
		while (index < meter->index + meter->nr_events);
		sample->time_ns = lease_time(lease, lease_clock());
		if (lease_holds(attempt.word, attempt.token))
			return 0;
	}
	if (attempt_has_totals(&attempt))
		return copy_totals(meter, sample, causes, &lease->read);
	return causes ? call_reading(meter, sample, causes) : call_sample(meter, sample);
}

/*
 * Takes a seat and starts again. That is a tail call, so that the usual read need save no
 * registers, and the first one ends as the others do.
 */
static __attribute__((noinline)) int read_unseated(const struct taskpmu_meter *meter,
						   struct taskpmu_sample *sample)
{
	if (taskpmu_meter_take_seat(&meter->leases))
		return call_sample(meter, sample);
	return taskpmu_meter_read(meter, sample);
}

__attribute__((noinline)) int taskpmu_meter_read(const struct taskpmu_meter *meter,
						 struct taskpmu_sample *sample)
{
	struct taskpmu_lease *lease;

	if (!meter->leases.serial)
		return call_sample(meter, sample);
	lease = meter_lease(&meter->leases);
	return lease ? read_leased(meter, sample, NULL, lease) : read_unseated(meter, sample);
}

/* The calling thread's lease, or NULL if it can have none. */
static __attribute__((noinline)) struct taskpmu_lease *find_lease(const struct taskpmu_meter *meter)
{
	if (!meter->leases.serial)
		return NULL;
	if (!meter_lease(&meter->leases))
		taskpmu_meter_take_seat(&meter->leases);
	return meter_lease(&meter->leases);
}

int taskpmu_meter_take(const struct taskpmu_meter *meter, struct taskpmu_reading *reading)
{
	struct taskpmu_lease *lease = find_lease(meter);

	return lease ? read_leased(meter, &reading->sample, &reading->causes, lease) :
		       call_reading(meter, &reading->sample, &reading->causes);
}

/* Whether @lease lacks a count that moves. One that is not for the caller is 0, with a gap. */
static bool lacks_counts(const struct taskpmu_lease *lease)
{
	const struct taskpmu_self *self = &lease->read.self;

	for (uint32_t i = 0; i < self->nr_counts; i++) {
		if (!(lease->slots >> i & 1) && (self->count[i] || !(self->gap >> i & 1)))
			return true;
	}
	return false;
}

int taskpmu_meter_read_raw(const struct taskpmu_meter *meter, struct taskpmu_self_flags *raw)
{
	struct taskpmu_lease *lease = find_lease(meter);
	struct attempt attempt;

	/* Beside events of kernel mode it is always the plain ioctl, whose cost is constant. */
	if (!lease || (lease->slots && lacks_counts(lease)))
		return call_raw(meter, raw);
	if (attempt_begin(&attempt, &meter->leases.lessor, lease) && !lacks_counts(lease)) {
		*raw = lease->read;
		for (uint32_t left = lease->slots, slot; left; left &= left - 1) {
			slot = __builtin_ctz(left);
			raw->self.count[slot] = read_slot(lease, slot);
		}
		raw->self.time_ns = lease_time(lease, lease_clock());
		if (lease_holds(attempt.word, attempt.token))
			return 0;
	}
	if (!attempt_has_totals(&attempt))
		return call_raw(meter, raw);
	*raw = lease->read;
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
