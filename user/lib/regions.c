// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The collector's side of a collection. The programs that write the arena may be
 * faulty or less privileged, so whatever comes from it is copied, then checked.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "marker.h"

/* Address space only: pages are allocated as they are written. */
#define ARENA_SIZE (256U << 20)

struct taskpmu_regions {
	struct arena *arena;
	size_t size;
	unsigned int nr_events;
	int fd;
	pid_t owner;
};

/* A larger file would raise SIGXFSZ, and a larger mapping starve the program. */
static size_t arena_size(void)
{
	size_t size = ARENA_SIZE;
	struct rlimit limit;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size)
		size = limit.rlim_cur;
	if (!getrlimit(RLIMIT_AS, &limit) && limit.rlim_cur / 8 < size)
		size = limit.rlim_cur / 8;
	return size;
}

static int create_arena(struct taskpmu_regions *regions, const struct taskpmu_info *set,
			unsigned int flags)
{
	void *arena;

	regions->size = arena_size();
	regions->fd = memfd_create("taskpmu-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (regions->fd < 0)
		return -errno;
	if (regions->size < sizeof(struct arena))
		return -EFBIG;
	if (ftruncate(regions->fd, regions->size) ||
	    fcntl(regions->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return -errno;
	arena = mmap(NULL, regions->size, PROT_READ | PROT_WRITE, MAP_SHARED, regions->fd, 0);
	if (arena == MAP_FAILED)
		return -errno;
	regions->arena = arena;
	regions->nr_events = set->nr_events;
	regions->owner = getpid();
	*regions->arena = (struct arena){
		.flags = flags,
		.nr_events = set->nr_events,
		.set_id = set->set_id,
		.size = regions->size,
		.used = sizeof(struct arena),
	};
	memcpy(regions->arena->index, set->index, sizeof(set->index));
	for (uint32_t i = 0; i < set->nr_events; i++) {
		if (set->events[i].modes & TASKPMU_MODE_KERNEL)
			regions->arena->flags |= ARENA_KERNEL_EVENT(i);
		if (set->nr_missing[i])
			regions->arena->flags |= ARENA_MISSING_EVENT;
	}
	return 0;
}

int taskpmu_regions_open(struct taskpmu_regions **result, const struct taskpmu_info *set,
			 unsigned int flags)
{
	struct taskpmu_regions *regions;
	int error;

	if (!set || set->nr_events > TASKPMU_MAX_EVENTS || (flags & ~TASKPMU_REGIONS_FUNCTIONS))
		return -EINVAL;
	regions = calloc(1, sizeof(*regions));
	if (!regions)
		return -ENOMEM;
	error = create_arena(regions, set, flags);
	if (error) {
		taskpmu_regions_close(regions);
		return error;
	}
	*result = regions;
	return 0;
}

void taskpmu_regions_close(struct taskpmu_regions *regions)
{
	if (!regions)
		return;
	if (regions->arena)
		munmap(regions->arena, regions->size);
	if (regions->fd >= 0)
		close(regions->fd);
	free(regions);
}

int taskpmu_regions_attach(struct taskpmu_regions *regions)
{
	return taskpmu_marker_attach(regions->fd);
}

int taskpmu_regions_export(struct taskpmu_regions *regions)
{
	struct stat file;
	char value[64];

	if (fstat(regions->fd, &file) || fcntl(regions->fd, F_SETFD, 0))
		return -errno;
	/* Of fixed width, so that reading it costs every run the same. */
	snprintf(value, sizeof(value), "%d:%d:%010d:%020llu", ARENA_VERSION, regions->fd,
		 regions->owner, (unsigned long long)file.st_ino);
	return setenv(ARENA_VARIABLE, value, 1) ? -errno : 0;
}

uint64_t taskpmu_regions_faults(const struct taskpmu_regions *regions,
				enum taskpmu_region_fault fault)
{
	if ((unsigned int)fault >= ARENA_FAULTS)
		return 0;
	return __atomic_load_n(&regions->arena->faults[fault], __ATOMIC_RELAXED);
}

/* The @size bytes at @offset, or NULL if no entry can be there. */
static const void *entry_at(const struct taskpmu_regions *regions, uint64_t offset, size_t size)
{
	if (offset % 8 || offset < sizeof(struct arena) || offset > regions->size ||
	    size > regions->size - offset)
		return NULL;
	return (const char *)regions->arena + offset;
}

static uint64_t at_least_zero(int64_t value)
{
	return value > 0 ? value : 0;
}

static void fill_sample(struct taskpmu_sample *sample, const struct arena_record *record,
			const int64_t *values, unsigned int nr_events)
{
	uint32_t events = (1U << nr_events) - 1;
	unsigned int i;

	sample->time_ns = at_least_zero(values[VALUE_TIME]);
	sample->switches = at_least_zero(values[VALUE_SWITCHES]);
	sample->interrupts = at_least_zero(values[VALUE_INTERRUPTS]);
	sample->faults = at_least_zero(values[VALUE_FAULTS]);
	sample->gap = record->gap & (events | TASKPMU_GAP_TIME);
	sample->partial = record->partial & (events | TASKPMU_GAP_TIME);
	events &= ~record->hidden;
	for (i = 0; i < TASKPMU_MAX_EVENTS; i++)
		sample->count[i] = events >> i & 1 ? at_least_zero(values[VALUE_EVENTS + i]) :
						     TASKPMU_NONE;
}

static void fill_error(struct taskpmu_sample *error, const struct arena_extra *extra,
		       uint64_t stretches, unsigned int nr_events)
{
	unsigned int i;

	error->time_ns = stretches * extra->spread[VALUE_TIME] / 2;
	for (i = 0; i < nr_events; i++)
		error->count[i] = stretches * extra->spread[VALUE_EVENTS + i] / 2;
}

static int fill_extra(struct taskpmu_region *region, const struct taskpmu_regions *regions,
		      const struct arena_record *record)
{
	unsigned int count = regions->nr_events;
	uint64_t offset = (const char *)record - (const char *)regions->arena;
	const struct arena_extra *extra = entry_at(regions, offset + arena_record_size(count),
						   arena_extra_size(count));

	if (!extra)
		return -EBADMSG;
	fill_error(&region->exclusive_error, extra, extra->stretches, count);
	fill_error(&region->inclusive_error, extra, extra->inclusive_stretches, count);
	region->left_out = at_least_zero((int64_t)(extra->forks - extra->followers));
	region->had_company = extra->had_company;
	return 0;
}

static int visit_record(const struct taskpmu_regions *regions, const struct arena_record *record,
			int (*visit)(const struct taskpmu_region *, void *), void *arg)
{
	uint64_t offset = __atomic_load_n(&record->name, __ATOMIC_RELAXED);
	const struct arena_name *name = entry_at(regions, offset, sizeof(*name) + 1);
	unsigned int count = regions->nr_events;
	struct taskpmu_region region = {
		.address = record->address,
		.pid = record->pid,
		.tid = record->tid,
		.calls = record->calls,
		.open_calls = record->open_calls,
	};
	char *text;
	int result;

	if (!name || ((record->hidden & ARENA_HAS_EXTRA) && fill_extra(&region, regions, record)))
		return -EBADMSG;
	text = strndup(name->text, regions->size - offset - sizeof(*name));
	if (!text)
		return -ENOMEM;
	region.name = text;
	region.inode = name->inode;
	region.mtime_ns = name->mtime_ns;
	fill_sample(&region.exclusive, record, record->values, count);
	fill_sample(&region.inclusive, record, record->values + VALUE_EVENTS + count, count);
	result = visit(&region, arg);
	free(text);
	return result;
}

int taskpmu_regions_read(const struct taskpmu_regions *regions,
			 int (*visit)(const struct taskpmu_region *region, void *arg), void *arg)
{
	uint64_t offset = __atomic_load_n(&regions->arena->newest, __ATOMIC_ACQUIRE);
	size_t size = arena_record_size(regions->nr_events), count = 0, capacity = 0;
	const struct arena_record **records = NULL, **larger, *record;
	int result = 0;

	while (offset) {
		record = entry_at(regions, offset, size);
		/* More records than fit mean a loop. */
		if (!record || count > regions->size / size) {
			result = -EBADMSG;
			break;
		}
		if (count == capacity) {
			capacity = capacity ? 2 * capacity : 64;
			larger = reallocarray(records, capacity, sizeof(const void *));
			if (!larger) {
				result = -ENOMEM;
				break;
			}
			records = larger;
		}
		records[count++] = record;
		offset = __atomic_load_n(&record->older, __ATOMIC_RELAXED);
	}
	while (!result && count)
		result = visit_record(regions, records[--count], visit, arg);
	free(records);
	return result;
}
