// SPDX-License-Identifier: GPL-2.0-only
/* Markers and their rows, without the module: calls and names are right, and counts are gaps. */
#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>

#include "../../user/lib/marker.h"
#include "count/regions.h"
#include "kselftest_harness.h"
#include "table/group.h"

static struct taskpmu_info set = { .set_id = UINT64_MAX };
static struct regions *regions;

/* demo::work(int) */
static void _ZN4demo4workEi(void)
{
}

static void plain(void)
{
}

/* As a command would, but in this process. */
static int attach(enum grouping by)
{
	int version, fd;

	set.nr_events = 1;
	taskpmu_event_set_name(&set.events[0], "instructions");
	regions = regions_open(by, &set);
	regions_export(regions);
	if (sscanf(getenv(ARENA_VARIABLE), "%d:%d", &version, &fd) != 2)
		return -1;
	return taskpmu_marker_attach(fd);
}

static struct table *finish(void)
{
	struct table *table = table_new();

	regions_add_rows(regions, table);
	regions_close(regions);
	return table;
}

static uint64_t calls(const struct table *table, size_t row)
{
	return table_get(table, row, table_find_column(table, "CALLS"));
}

static bool has_note(const struct table *table, const char *text)
{
	size_t i;

	for (i = 0; i < table->nr_notes; i++)
		if (strstr(table->notes[i], text))
			return true;
	return false;
}

static void visit_many(int count)
{
	char name[16];
	int i;

	for (i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%d", i);
		taskpmu_region_begin(name);
		taskpmu_region_end();
	}
}

TEST(other_groupings_collect_nothing)
{
	EXPECT_EQ(NULL, regions_open(BY_THREAD, &set));
}

TEST(names_are_copied_and_kept_in_order)
{
	struct table *table;
	size_t i;

	ASSERT_EQ(0, attach(BY_REGION));
	visit_many(5000);
	visit_many(5000);
	table = finish();
	ASSERT_EQ(5000, table->nr_rows);
	for (i = 0; i < 5000; i++) {
		ASSERT_EQ(i, strtoul(table->rows[i].name, NULL, 10));
		ASSERT_EQ(2, calls(table, i));
		ASSERT_EQ(FLAG_GAP, table->rows[i].flags);
	}
	EXPECT_TRUE(has_note(table, "failed reads"));
	table_free(table);
}

static void *forget_the_end(void *unused)
{
	taskpmu_region_begin(NULL);
	return NULL;
}

TEST(unmatched_markers_are_noted)
{
	struct table *table;
	pthread_t thread;

	ASSERT_EQ(0, attach(BY_REGION));
	taskpmu_region_end();
	ASSERT_EQ(0, pthread_create(&thread, NULL, forget_the_end, NULL));
	pthread_join(thread, NULL);
	table = finish();
	EXPECT_TRUE(has_note(table, "ends without a beginning"));
	EXPECT_TRUE(has_note(table, "regions without an end"));
	EXPECT_FALSE(has_note(table, "cut short"));
	table_free(table);
}

TEST(a_full_arena_is_noted)
{
	struct rlimit old, small;
	struct table *table;
	char lost[64];

	getrlimit(RLIMIT_FSIZE, &old);
	small = (struct rlimit){ 4096, old.rlim_max };
	setrlimit(RLIMIT_FSIZE, &small);
	ASSERT_EQ(0, attach(BY_REGION));
	setrlimit(RLIMIT_FSIZE, &old);
	visit_many(100);
	table = finish();
	EXPECT_GT(table->nr_rows, 10);
	snprintf(lost, sizeof(lost), "have no row: %zu", 100 - table->nr_rows);
	EXPECT_TRUE(has_note(table, lost));
	table_free(table);
}

TEST(functions_have_names_and_survive_longjmp)
{
	struct table *table;

	ASSERT_EQ(0, attach(BY_FUNCTION));
	taskpmu_region_begin("not collected");
	__cyg_profile_func_enter(plain, NULL);
	__cyg_profile_func_enter(_ZN4demo4workEi, NULL);
	__cyg_profile_func_enter(&set, NULL);
	__cyg_profile_func_exit(plain, NULL);
	table = finish();
	ASSERT_EQ(3, table->nr_rows);
	EXPECT_STREQ("plain", table->rows[0].name);
	EXPECT_STREQ("demo::work(int)", table->rows[1].name);
	EXPECT_EQ(0, strncmp(table->rows[2].name, "regions_test+0x", 15));
	EXPECT_TRUE(has_note(table, "until an outer function returned: 2"));
	EXPECT_FALSE(has_note(table, "cut short"));
	table_free(table);
}

static int ignore(const struct taskpmu_region *region, void *arg)
{
	return 0;
}

TEST(an_overwritten_arena_is_refused)
{
	struct taskpmu_regions *regions;
	struct arena_record *record;
	struct arena *arena;
	uint64_t newest;

	ASSERT_EQ(0, taskpmu_regions_open(&regions, &set, 0));
	ASSERT_EQ(0, taskpmu_regions_attach(regions));
	visit_many(2);
	arena = taskpmu_marker_arena;
	newest = arena->newest;
	record = (void *)((char *)arena + newest);
	EXPECT_EQ(0, taskpmu_regions_read(regions, ignore, NULL));

	record->name = arena->size - 8;
	EXPECT_EQ(-EBADMSG, taskpmu_regions_read(regions, ignore, NULL));
	record->older = newest;
	EXPECT_EQ(-EBADMSG, taskpmu_regions_read(regions, ignore, NULL));
	arena->newest = UINT64_MAX - 7;
	EXPECT_EQ(-EBADMSG, taskpmu_regions_read(regions, ignore, NULL));
	taskpmu_regions_close(regions);
}

TEST_HARNESS_MAIN
