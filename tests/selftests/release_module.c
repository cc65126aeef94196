// SPDX-License-Identifier: GPL-2.0-only
/*
 * The counts that a module built on the headers of release d2e265d gets.
 *
 * ci: --arch arm64
 */
#include <fcntl.h>

#include "release/client.h"

enum { READ_CURRENT, READ_TASK, SLICES, NR_WAYS };

static TASKPMU_OPAQUE bool measure(int file, void (*work)(void), uint64_t used[NR_WAYS])
{
	uint64_t before[NR_WAYS];

	if (pread(file, before, sizeof(before), 0) != sizeof(before))
		return false;
	work();
	if (pread(file, used, sizeof(before), 0) != sizeof(before))
		return false;
	for (int way = 0; way < NR_WAYS; way++)
		used[way] -= before[way];
	return true;
}

TEST(every_way_of_reading_is_exact)
{
	uint64_t shorter[NR_WAYS], longer[NR_WAYS];
	int file;

	ASSERT_EQ(0, system("insmod /modules/release_user.ko"));
	file = open("/proc/release_user", O_RDONLY);
	ASSERT_TRUE(measure(file, one_million, shorter));
	ASSERT_TRUE(measure(file, two_million, longer));
	close(file);
	EXPECT_EQ(shorter[READ_CURRENT] + MILLION, longer[READ_CURRENT]);
	EXPECT_EQ(longer[READ_CURRENT], longer[READ_TASK]);
	EXPECT_EQ(longer[READ_CURRENT], longer[SLICES]);
	EXPECT_EQ(0, system("rmmod release_user"));
}

TEST_HARNESS_MAIN
