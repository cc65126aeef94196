// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The markers' reads. The code after a read out and before a read in is part of a stretch,
 * so in each enum marker_way it must never vary.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "marker.h"
#include "row.h"

/* The inode of the initial user namespace, which is fixed. */
#define INITIAL_USER_NS 0xeffffffdU

/* Markers that do not ask for a lease, after a refusal. */
#define PAUSE 64

static struct {
	int fd;
	unsigned long request;
	size_t offset; /* an older module fills only @self, and the counts of causes stay 0 */
	uint64_t set_id;
	struct lessor lessor;
} device;

static size_t nr_events;
/* Each event's place in a read, or one past any if this process may not see it. */
static unsigned int places[TASKPMU_MAX_EVENTS];

/* As the module judges whoever opens its device. */
static bool is_privileged(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct caps[_LINUX_CAPABILITY_U32S_3] = {};
	struct stat file;

	if (!stat("/proc/self/ns/user", &file) && file.st_ino != INITIAL_USER_NS)
		return false;
	syscall(SYS_capget, &header, caps);
	return (caps[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON)) ||
	       (caps[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

void taskpmu_marker_open_device(const struct arena *arena)
{
	bool hides = !arena_is_user_only(arena) && !is_privileged();

	nr_events = arena->nr_events;
	device.set_id = arena->set_id;
	device.fd = open("/dev/" TASKPMU_DEVICE_NAME, O_RDONLY | O_CLOEXEC);
	device.request = TASKPMU_IOC_READ_FLAGS;
	if (ioctl(device.fd, TASKPMU_IOC_BIND, &device.set_id) && errno == ENOTTY) {
		device.request = TASKPMU_IOC_READ;
		device.offset = offsetof(struct taskpmu_self_flags, self);
	}
	/* For the unprivileged, an event of kernel mode can read as 0 with a gap. */
	for (unsigned int i = 0; i < TASKPMU_MAX_EVENTS; i++)
		places[i] = hides && (arena->flags & ARENA_KERNEL_EVENT(i)) ? TASKPMU_MAX_EVENTS :
									      arena->index[i];
	if (device.fd >= 0 && nr_events && arena_is_user_only(arena) &&
	    !(arena->flags & ARENA_MISSING_EVENT))
		taskpmu_lessor_open(&device.lessor, device.fd, places, nr_events);
}

bool taskpmu_marker_open_access(struct marker_reader *reader)
{
	struct taskpmu_lease lease;

	if (!device.lessor.words || taskpmu_lease_open_access(&device.lessor, &reader->access))
		return false;
	if (!taskpmu_lease_take(&device.lessor, &lease))
		return true;
	taskpmu_lease_close_access(&reader->access);
	return false;
}

static bool read_fails(struct taskpmu_self_flags *into)
{
	return ioctl(device.fd, device.request, (char *)into + device.offset);
}

/* From the set's order of events to the collection's. */
static uint32_t reorder(uint32_t mask)
{
	uint32_t result = mask & TASKPMU_GAP_TIME;
	unsigned int i;

	for (i = 0; mask && i < nr_events; i++)
		result |= (mask >> places[i] & 1) << i;
	return result;
}

/* The stretch from @out to @in, with those of the thread's flags that arose in it. */
static void subtract(struct marker_reader *reader)
{
	const struct taskpmu_self *in = &reader->in.self, *out = &reader->out.self;
	struct marker_stretch *stretch = &reader->stretch;
	unsigned int i, index;

	stretch->hidden = stretch->gap = stretch->partial = 0;
	/* Totals go backwards in a child of vfork(), which shares this memory. */
	stretch->failed = reader->in_failed || reader->out_failed || in->set_id != device.set_id ||
			  out->set_id != device.set_id || in->time_ns < out->time_ns;
	if (stretch->failed)
		return;
	stretch->values[VALUE_TIME] = in->time_ns - out->time_ns;
	stretch->values[VALUE_SWITCHES] = in->switches - out->switches;
	stretch->values[VALUE_INTERRUPTS] = in->interrupts - out->interrupts;
	stretch->values[VALUE_FAULTS] = in->faults - out->faults;
	for (i = 0; i < nr_events; i++) {
		index = places[i];
		if (index < in->nr_counts && index < out->nr_counts) {
			stretch->values[VALUE_EVENTS + i] = in->count[index] - out->count[index];
		} else {
			stretch->values[VALUE_EVENTS + i] = 0;
			stretch->hidden |= 1U << i;
		}
	}
	if (in->gap && client_flags_apply(reader->out.nr_gaps, reader->in.nr_gaps))
		stretch->gap = reorder(in->gap);
	if (in->partial && client_flags_apply(reader->out.nr_partials, reader->in.nr_partials))
		stretch->partial = reorder(in->partial);
}

void taskpmu_marker_restart(struct marker_reader *reader)
{
	reader->access.nr_pages = 0;
	reader->leasing = false;
	reader->pause = 0;
	reader->word = NULL;
	reader->out = (struct taskpmu_self_flags){
		.self.set_id = reader->out.self.set_id,
		.self.nr_counts = reader->out.self.nr_counts,
	};
	subtract(reader);
}

/* The totals at a read out under the lease. */
static void complete_out(struct marker_reader *reader)
{
	const struct taskpmu_lease *lease = &reader->lease;

	reader->out = lease->read;
	reader->out_failed = false;
	reader->out.self.time_ns = lease_time(lease, reader->out_clock);
	for (size_t i = 0; i < nr_events; i++)
		reader->out.self.count[places[i]] = lease_count(lease, places[i], reader->raw[i]);
}

/* From now on, reads are made under @lease, or by system call if it is NULL. */
static void adopt(struct marker_reader *reader, const struct taskpmu_lease *lease)
{
	reader->word = NULL;
	if (!lease) {
		reader->pause = PAUSE;
		return;
	}
	reader->lease = *lease;
	reader->word = &device.lessor.words[lease->word];
	reader->token_before = reader->rehearsed == WAY_ENDED ? TASKPMU_NO_TOKEN : lease->token;
	reader->token_after = reader->rehearsed == WAY_CUT ? TASKPMU_NO_TOKEN : lease->token;
	for (size_t i = 0; i < nr_events; i++)
		reader->selectors[i] = lease_selector(lease->counter[places[i]]);
}

static __attribute__((noinline)) void call_in(struct marker_reader *reader)
{
	struct taskpmu_lease *lease = &reader->offer;

	reader->in_failed = read_fails(&reader->in);
	reader->stretch.way = WAY_CALL;
	subtract(reader);
	if (reader->pause)
		reader->pause--;
	else if (reader->leasing)
		adopt(reader, taskpmu_lease_take(&device.lessor, lease) ? NULL : lease);
}

/* One system call is both the read and the renewal. */
static __attribute__((noinline)) void renew_in(struct marker_reader *reader, enum marker_way way)
{
	struct taskpmu_lease *lease = &reader->offer;

	reader->in_failed = ioctl(device.fd, TASKPMU_IOC_LEASE, lease);
	reader->in = lease->read;
	reader->stretch.way = way;
	complete_out(reader);
	subtract(reader);
	adopt(reader, !reader->in_failed && lease_serves(&device.lessor, lease) ? lease : NULL);
}

void taskpmu_marker_read_in(struct marker_reader *reader)
{
	int64_t *values = reader->stretch.values;
	const uint64_t *word = reader->word;
	uint64_t mask = reader->lease.mask, clock;
	size_t i = 0, count = nr_events;

	if (!word)
		return call_in(reader);
	if (!lease_holds(word, reader->token_before))
		return renew_in(reader, WAY_ENDED);
	do
		values[VALUE_EVENTS + i] = (lease_read(reader->selectors[i]) - reader->raw[i]) &
					   mask;
	while (++i != count);
	clock = lease_clock();
	if (!lease_holds(word, reader->token_after))
		return renew_in(reader, WAY_CUT);
	values[VALUE_TIME] = lease_ns(&reader->lease, clock - reader->out_clock);
	values[VALUE_SWITCHES] = 0;
	reader->stretch.way = WAY_LEASE;
}

/*
 * The way back from this read is in the stretch, and now and then the kernel does more
 * on it: arm64 refills the random numbers for its stack offsets there, every few dozen
 * system calls. No average makes up for that, since in a loop it hits the same marker
 * each time. So a read that was slower than the latest ones is made again.
 */
static __attribute__((noinline)) void call_out(struct marker_reader *reader)
{
	uint64_t fastest, start, lap;
	unsigned int i;

	reader->word = NULL;
	do {
		fastest = UINT64_MAX;
		for (i = 0; i < NR_LAPS; i++)
			if (reader->laps[i] < fastest)
				fastest = reader->laps[i];
		start = lease_clock();
		reader->out_failed = read_fails(&reader->out);
		lap = lease_clock() - start;
		reader->laps[reader->lap++ % NR_LAPS] = lap;
	} while (lap > fastest + fastest / 8 + 1);
}

ALWAYS_INLINE bool lease_out(struct marker_reader *reader)
{
	uint64_t token = reader->lease.token;
	const uint64_t *word = reader->word;
	size_t i = 0, count = nr_events;

	if (!word || !lease_holds(word, token))
		return false;
	do
		reader->raw[i] = lease_read(reader->selectors[i]);
	while (++i != count);
	reader->out_clock = lease_clock();
	return lease_holds(word, token);
}

/* It does not renew and try again: compilers unroll that loop, and its exits then differ. */
void taskpmu_marker_read_out(struct marker_reader *reader)
{
	if (!lease_out(reader))
		call_out(reader);
}
