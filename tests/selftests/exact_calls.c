// SPDX-License-Identifier: GPL-2.0-only
/*
 * The calls of each bucket equal the change in /proc/interrupts and /proc/softirqs.
 *
 * Those files cannot be read at the instant of a dump, so they are read before
 * and after it, which bounds the change from both sides. With one CPU the reads
 * are repeated until nothing came between them, and the bounds meet; but not on
 * the debug kernel, where a dump outlasts a tick.
 *
 * ci: --arch arm64
 * ci: --arch arm64 --smp 4
 * ci: --arch arm64 --kernel rt
 * ci: --arch x86 --pmu skylake
 * ci: --arch x86 --pmu sapphirerapids --kernel 6.12
 * stress: --arch x86 --pmu zen4 --smp 4
 * ci: --arch arm64 --kernel 6.12
 */
#include <ctype.h>

#include "kselftest_harness.h"

#include "lib/life.h"

#define MAX_SOURCES 128
#define MAX_CPUS    8
#define MAX_TRIES   1000

/* A line of either file. */
struct source {
	char label[16], description[96];
	uint64_t calls[MAX_CPUS];
};

struct reading {
	struct source sources[MAX_SOURCES];
	int size;
};

struct cut {
	struct reading before, after;
	struct taskpmu_snapshot *dump;
};

static void read_file(struct reading *reading, const char *path)
{
	FILE *file = fopen(path, "r");
	char line[512], *at;

	while (fgets(line, sizeof(line), file) && reading->size < MAX_SOURCES) {
		struct source *source = &reading->sources[reading->size];

		at = strchr(line, ':');
		if (!at)
			continue;
		sscanf(line, " %15[^:]", source->label);
		at++;
		for (int cpu = 0; cpu < rig_nr_cpus(); cpu++)
			source->calls[cpu] = strtoull(at, &at, 10);
		sscanf(at, " %95[^\n]", source->description);
		reading->size++;
	}
	fclose(file);
}

static void read_both(struct reading *reading)
{
	memset(reading, 0, sizeof(*reading));
	read_file(reading, "/proc/interrupts");
	read_file(reading, "/proc/softirqs");
}

static int take_cut(struct taskpmu *handle, struct cut *cut)
{
	int tries = MAX_TRIES;

	do {
		taskpmu_snapshot_free(cut->dump);
		usleep(1000);
		read_both(&cut->before);
		if (taskpmu_dump(handle, 0, &cut->dump))
			return -1;
		read_both(&cut->after);
	} while (rig_nr_cpus() == 1 && !life_has_checkers() &&
		 memcmp(&cut->before, &cut->after, sizeof(cut->before)) && --tries);
	return tries ? 0 : -1;
}

static const char *vector_label(const char *name)
{
	static const char *const labels[][2] = {
		{ "local_timer", "LOC" },   { "reschedule", "RES" },
		{ "call_function", "CAL" }, { "call_function_single", "CAL" },
		{ "irq_work", "IWI" },	    { "spurious_apic", "SPU" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (!strcmp(name, labels[i][0]))
			return labels[i][1];
	}
	return "";
}

static bool belongs(const struct taskpmu_row *row, const struct source *source)
{
	switch (row->kind) {
	case TASKPMU_KIND_IRQ:
		return isdigit(source->label[0]) && row->id == strtoull(source->label, NULL, 10);
	case TASKPMU_KIND_VECTOR:
	case TASKPMU_KIND_IPI:
		return !strcmp(vector_label(row->name), source->label) ||
		       !strcmp(row->name, source->description);
	case TASKPMU_KIND_SOFTIRQ:
	case TASKPMU_KIND_NMI:
		return !strcmp(row->name, source->label);
	}
	return false;
}

static int64_t calls_of(const struct taskpmu_snapshot *window, const struct source *source, int cpu)
{
	int64_t calls = 0;

	rig_for_each_row(row, window) {
		if (row->cpu == cpu && belongs(row, source))
			calls += row->own.calls;
	}
	return calls;
}

/* These lines count no interrupts of their own. */
static bool is_statistic(const struct source *source)
{
	return !strcmp(source->label, "TLB") || !strcmp(source->label, "MCP");
}

static void make_noise(void)
{
	static const char *const rounds[] = { "hard", "shared", "threaded", "nested", "deferred" };

	for (int cpu = 0; cpu < rig_nr_cpus(); cpu++) {
		rig_pin(cpu);
		for (size_t i = 0; i < ARRAY_SIZE(rounds); i++)
			rig_write("/proc/irq_source", "%s %zu", rounds[i], 10 + i + cpu);
		/* The console is a real device. */
		rig_write("/dev/console", "\r");
	}
	rig_shell("churn 20 & ping -c 3 -i 0.01 127.0.0.1 >/dev/null; wait");
}

TEST(calls_agree_with_proc)
{
	static struct cut start, end;
	struct taskpmu *handle = taskpmu_new();
	struct taskpmu_snapshot *window;
	int nr_busy = 0;

	ASSERT_GE(MAX_CPUS, rig_nr_cpus());
	rig_shell("modprobe irq_source");
	ASSERT_EQ(0, rig_try(handle, RIG_EVENTS));
	ASSERT_EQ(0, take_cut(handle, &start));
	make_noise();
	ASSERT_EQ(0, take_cut(handle, &end));
	ASSERT_EQ(0, taskpmu_window(start.dump, end.dump, &window));
	ASSERT_EQ(start.before.size, end.after.size);

	for (int i = 0; i < start.before.size; i++) {
		const struct source *source = &start.before.sources[i];

		for (int cpu = 0; cpu < rig_nr_cpus() && !is_statistic(source); cpu++) {
			int64_t least = end.before.sources[i].calls[cpu] -
					start.after.sources[i].calls[cpu];
			int64_t most = end.after.sources[i].calls[cpu] - source->calls[cpu];
			int64_t calls = calls_of(window, source, cpu);

			EXPECT_TRUE(least <= calls && calls <= most)
			TH_LOG("%s on CPU %d: %ld, not from %ld to %ld", source->label, cpu, calls,
			       least, most);
			nr_busy += least > 0;
		}
	}
	EXPECT_LE(8 * rig_nr_cpus(), nr_busy);

	/* And there is no bucket that the kernel does not know. */
	rig_for_each_row(row, window) {
		bool known = row->kind < TASKPMU_KIND_IRQ || row->kind > TASKPMU_KIND_NMI;

		for (int i = 0; i < start.before.size; i++)
			known |= belongs(row, &start.before.sources[i]);
		EXPECT_TRUE(known)
		TH_LOG("bucket '%s' of kind %u", row->name, row->kind);
	}
}

TEST_HARNESS_MAIN
