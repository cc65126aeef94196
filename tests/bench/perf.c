// SPDX-License-Identifier: GPL-2.0-only
/* The perf contenders: a thread's two ways to read its own counters, and perf stat's report. */
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

#ifdef __aarch64__
#define CONFIG1_USER_READ 0x2
#else
#define CONFIG1_USER_READ 0
#endif

static int fds[MAX_EVENTS];
static size_t nr_fds;
static const volatile struct perf_event_mmap_page *pages[MAX_EVENTS];
static uint64_t counts[MAX_EVENTS];

static void open_group(const struct trial *trial, uint64_t config1)
{
	struct perf_event_attr attr = { .config1 = config1, .read_format = PERF_FORMAT_GROUP };

	for (nr_fds = 0; nr_fds < trial->nr_events; nr_fds++) {
		attr.pinned = !nr_fds;
		fds[nr_fds] = counter_open(&trial->events[nr_fds], attr, 0, -1,
					   nr_fds ? fds[0] : -1);
	}
}

/* The counts follow their number. */
static void read_group(uint64_t values[1 + MAX_EVENTS])
{
	if (read(fds[0], values, (1 + MAX_EVENTS) * sizeof(*values)) <= 0)
		errx(1, "cannot read perf's group");
}

void group_start(const struct trial *trial)
{
	open_group(trial, 0);
}

void group_read(void)
{
	uint64_t values[1 + MAX_EVENTS];

	read_group(values);
}

static inline uint64_t read_counter(uint32_t index)
{
#ifdef __aarch64__
	uint64_t value;

	/* The number is part of the instruction, so branch into a table. */
	asm volatile("	adr %0, 1f\n"
		     "	add %0, %0, %w1, uxtw 3\n"
		     "	br %0\n"
		     "1:	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,"
		     "23,24,25,26,27,28,29,30\n"
		     "	mrs %0, pmevcntr\\n\\()_el0\n"
		     "	b 2f\n"
		     "	.endr\n"
		     "	mrs %0, pmccntr_el0\n"
		     "	b 2f\n"
		     "	mrs %0, s3_3_c9_c4_0\n" /* PMICNTR_EL0 */
		     "2:"
		     : "=&r"(value)
		     : "r"(index));
	return value;
#else
	uint32_t low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return (uint64_t)high << 32 | low;
#endif
}

/* The least that perf_event_open(2) allows: no times, no barrier and no call. */
void mapped_read(void)
{
	size_t i;

	for (i = 0; i < nr_fds; i++) {
		const volatile struct perf_event_mmap_page *page = pages[i];
		uint32_t sequence, index, unused;
		uint64_t count;

		do {
			sequence = page->lock;
			index = page->index;
			count = page->offset;
			unused = 64 - page->pmc_width;
			if (index)
				count += (int64_t)(read_counter(index - 1) << unused) >> unused;
		} while (page->lock != sequence);
		counts[i] = count;
	}
}

void mapped_start(const struct trial *trial)
{
	size_t i;

	open_group(trial, CONFIG1_USER_READ);
	for (i = 0; i < nr_fds; i++) {
		pages[i] = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fds[i], 0);
		if (pages[i] == MAP_FAILED)
			err(1, "cannot map a counter's page");
		if (!pages[i]->cap_user_rdpmc || !pages[i]->index)
			errx(1, "this machine does not let user code read counters");
	}
}

void mapped_check(const struct trial *trial)
{
	uint64_t before[1 + MAX_EVENTS], after[1 + MAX_EVENTS];
	size_t i;

	read_group(before);
	mapped_read();
	read_group(after);
	for (i = 0; i < nr_fds; i++)
		if (counts[i] < before[1 + i] || counts[i] > after[1 + i])
			errx(1, "perf's page and its read() disagree on %s", trial->events[i].name);
}

/* perf stat succeeds, and costs nothing, when the kernel refuses its events. */
bool perf_stat_has_counted(void)
{
	FILE *file = fopen(PERF_REPORT, "re");
	bool counted = false, refused = false;
	char line[256];

	if (!file)
		err(1, PERF_REPORT);
	while (fgets(line, sizeof(line), file)) {
		counted |= isdigit(line[0]) && line[0] != '0';
		refused |= !!strstr(line, "<not supported>");
	}
	fclose(file);
	unlink(PERF_REPORT);
	if (refused || !counted)
		warnx("perf stat did not count its events");
	return counted && !refused;
}
