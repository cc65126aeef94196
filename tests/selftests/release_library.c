// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program built on the headers of release d2e265d, run with today's library.
 *
 * ci: --arch arm64
 */
#include <errno.h>

#include "release/client.h"

static struct taskpmu *start(void)
{
	struct taskpmu *handle = taskpmu_new();
	struct taskpmu_event events[2];
	size_t count = 0;

	if (!handle ||
	    taskpmu_events_parse(NULL, "cycles:k,instructions", events, 2, &count, NULL, 0) ||
	    taskpmu_start(handle, events, count, NULL, 0, 0))
		abort();
	return handle;
}

TEST(the_default_events)
{
	static const char *const columns[] = { "CYCLES", "INSTR", "CYCLES_K", "INSTR_K" };
	struct taskpmu_event events[TASKPMU_MAX_EVENTS];
	size_t count = 0;

	ASSERT_EQ(0, taskpmu_events_default(NULL, events, TASKPMU_MAX_EVENTS, &count, NULL, 0));
	ASSERT_EQ(4, count);
	for (size_t i = 0; i < count; i++)
		EXPECT_STREQ(columns[i], events[i].column);
	EXPECT_EQ(-ENOENT, taskpmu_events_parse(NULL, "unheard-of", events, TASKPMU_MAX_EVENTS,
						&count, NULL, 0));
	EXPECT_STREQ("CYCLES", taskpmu_event_key(0)->key);
}

TEST(the_set_is_described)
{
	struct taskpmu *handle = start();
	const struct taskpmu_info *info;

	ASSERT_EQ(0, taskpmu_status(handle, &info));
	EXPECT_EQ(taskpmu_joined(handle)->set_id, info->set_id);
	EXPECT_EQ(2, info->nr_events);
	EXPECT_STREQ("instructions:u", taskpmu_joined(handle)->events[1].name);
	ASSERT_EQ(1, info->nr_named_users);
	EXPECT_EQ(getpid(), info->users[0]->pid);
	EXPECT_EQ(-EBUSY, taskpmu_stop(handle));
	EXPECT_STRNE("", taskpmu_error(handle));
	taskpmu_free(handle);
}

TEST(a_command_is_counted)
{
	struct taskpmu *handle = start();
	struct taskpmu_snapshot *snapshot;
	int gate;
	pid_t pid = fork_loop(&gate);

	ASSERT_EQ(0, taskpmu_watch(handle, TASKPMU_SCOPE_COMMAND, pid));
	close(gate);
	ASSERT_EQ(pid, waitpid(pid, NULL, 0));
	ASSERT_EQ(0, taskpmu_drain(handle));
	ASSERT_EQ(0, taskpmu_dump(handle, TASKPMU_DUMP_SETTLE, &snapshot));
	ASSERT_GE(snapshot->nr_rows, 1);
	EXPECT_EQ(TASKPMU_STATE_EXITED, snapshot->rows[0]->state);
	EXPECT_EQ(pid, snapshot->rows[0]->tid);
	EXPECT_STREQ("loop", snapshot->rows[0]->name);
	EXPECT_EQ(MILLION, snapshot->rows[0]->own.count[1]);
	EXPECT_EQ(0, snapshot->rows[0]->hit[TASKPMU_CLASS_NMI].calls);
	taskpmu_snapshot_free(snapshot);
	taskpmu_free(handle);
}

TEST(a_window_balances)
{
	struct taskpmu_snapshot *earlier, *later, *window;
	struct taskpmu *handle = start();
	uint64_t counter, buckets;
	struct taskpmu_row *row;

	ASSERT_EQ(0, taskpmu_dump(handle, 0, &earlier));
	two_million();
	ASSERT_EQ(0, taskpmu_get(handle, getpid(), &row));
	EXPECT_EQ(2, row->own.count[1] / MILLION);
	ASSERT_EQ(0, taskpmu_dump(handle, 0, &later));
	ASSERT_EQ(0, taskpmu_window(earlier, later, &window));
	ASSERT_EQ(0, taskpmu_balance(window, TASKPMU_ALL_CPUS, 1, &counter, &buckets));
	EXPECT_GT(counter, 2 * MILLION);
	EXPECT_EQ(counter, buckets);
	taskpmu_free(handle);
}

static TASKPMU_OPAQUE int64_t metered(struct taskpmu_meter *meter, void (*work)(void))
{
	struct taskpmu_sample before, after;

	if (taskpmu_meter_read(meter, &before))
		return -1;
	work();
	if (taskpmu_meter_read(meter, &after))
		return -1;
	return after.count[0] - before.count[0];
}

TEST(a_meter_reads_its_thread)
{
	struct taskpmu_meter *meter;
	int64_t shorter;

	ASSERT_EQ(0, taskpmu_meter_open(&meter, "instructions", NULL, 0));
	metered(meter, one_million); /* binds the symbols */
	shorter = metered(meter, one_million);
	EXPECT_EQ(shorter + MILLION, metered(meter, two_million));
	taskpmu_meter_close(meter);
}

static TASKPMU_OPAQUE void mark(void)
{
	taskpmu_region_begin("outer");
	INSTRUCTIONS(5000);
	taskpmu_region_begin("inner");
	INSTRUCTIONS(600);
	taskpmu_region_end();
	taskpmu_region_end();
}

static int describe(const struct taskpmu_region *region, void *stream)
{
	fprintf(stream, "%s %llu %llu %llu; ", region->name, (unsigned long long)region->calls,
		(unsigned long long)region->exclusive.count[1],
		(unsigned long long)region->inclusive.count[1]);
	return 0;
}

/* The markers' inline part is the release's, and its cost must still be taken off exactly. */
TEST(regions_are_exact)
{
	struct taskpmu *handle = start();
	struct taskpmu_regions *regions;
	char text[128];
	FILE *stream = fmemopen(text, sizeof(text), "w");

	ASSERT_EQ(0, taskpmu_regions_open(&regions, taskpmu_joined(handle), 0));
	ASSERT_EQ(0, taskpmu_regions_attach(regions));
	mark();
	mark();
	ASSERT_EQ(0, taskpmu_regions_read(regions, describe, stream));
	fclose(stream);
	EXPECT_STREQ("outer 2 10000 11200; inner 2 1200 1200; ", text);
	EXPECT_EQ(0, taskpmu_regions_faults(regions, TASKPMU_REGION_NO_READ));
	taskpmu_free(handle);
}

TEST_HARNESS_MAIN
