// SPDX-License-Identifier: GPL-2.0-only
/* The edges of util/'s parsers and text, and the end that a lack of memory brings. */
#include <errno.h>

#include "kselftest_harness.h"
#include "util/util.h"

TEST(counts_are_whole_and_unambiguous)
{
	static const char *const refused[] = {
		"",
		" 1",
		"+1",
		"-1",
		"1.000",
		"1,000",
		"1,5e3",
		"0x10",
		"1e",
		"e3",
		".5e1",
		"1.e3",
		"10e-1",
		"1.25e1",
		"1.0000000001e0",
		"2e19",
		"18446744073709551616",
	};
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		bool accepted = parse_count(refused[i], &value);

		EXPECT_FALSE(accepted) TH_LOG("%s", refused[i]);
	}
	EXPECT_TRUE(parse_count("18446744073709551615", &value) && value == UINT64_MAX);
	EXPECT_TRUE(parse_count("2.500E+3", &value) && value == 2500);
	EXPECT_TRUE(parse_count("1.8446744073709551615e19", &value) && value == UINT64_MAX);
}

TEST(cpu_lists_are_sorted_without_repeats)
{
	static const char *const refused[] = { "", ",", "1,", "1-", "-1", "2-1", "1-2-3", "65536" };
	unsigned int *cpus;
	size_t count;

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		EXPECT_FALSE(parse_cpu_list(refused[i], &cpus, &count)) TH_LOG("%s", refused[i]);
		free(cpus);
	}
	ASSERT_TRUE(parse_cpu_list("7,2-3,3", &cpus, &count));
	EXPECT_TRUE(count == 3 && cpus[0] == 2 && cpus[1] == 3 && cpus[2] == 7);
	free(cpus);
}

TEST(ratios_round_as_printf_does)
{
	char ours[NUMBER_SIZE], known[NUMBER_SIZE];

	EXPECT_STREQ("0.0", number_ratio(ours, -0.0));
	EXPECT_STREQ("0.0", number_ratio(ours, -0.00001));
	EXPECT_STREQ("0.0312", number_ratio(ours, 0.03125));
	EXPECT_STREQ("10.0", number_ratio(ours, 9.99996));
	EXPECT_STREQ("1000000000000000.5", number_ratio(ours, 1e15 + 0.5));
	/* Every other one is as near to a tie as a double gets. */
	for (uint64_t step = 0; step < 1ULL << 44; step += 1 + step / 500) {
		double value = (double)step / 20000;
		size_t length = strlen(number_ratio(ours, value));

		snprintf(known, sizeof(known), "%.4f", value);
		ASSERT_EQ(0, strncmp(known, ours, length));
		ASSERT_EQ(strlen(known + length), strspn(known + length, "0"));
	}
}

TEST(invalid_utf8_is_escaped)
{
	/* Overlong, a surrogate, past U+10FFFF, and cut short. */
	g_autofree char *text =
		text_escape("\u00e9 \xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82");

	EXPECT_STREQ("\u00e9 \\xc0\\xaf \\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80 \\xe2\\x82", text);
}

TEST(only_unsafe_words_are_quoted)
{
	g_autofree char *line = text_command((char *[]){ "a=/b", "", "it's", "c d", NULL });

	EXPECT_STREQ("a=/b '' 'it'\\''s' 'c d'", line);
}

static void allocate_too_much(void)
{
	static volatile size_t huge = SIZE_MAX;

	g_free(g_malloc_n(huge, huge));
}

/* As g_strdup_printf() ends. */
static void abort_for_memory(void)
{
	errno = ENOMEM;
	abort();
}

static void abort_otherwise(void)
{
	errno = 0;
	abort();
}

/* Returns the wait status of a child that calls @fail, and what it says in @said. */
static int ending_of(void (*fail)(void), char said[64])
{
	int ends[2], status;

	if (pipe(ends))
		return -1;
	if (!fork()) {
		dup2(ends[1], STDERR_FILENO);
		diag_set_failure_status(EXIT_USAGE);
		memory_catch_failures();
		fail();
		_exit(0);
	}
	close(ends[1]);
	wait(&status);
	memset(said, 0, 64);
	return read(ends[0], said, 63) < 0 ? -1 : status;
}

TEST(lack_of_memory_is_a_failure_and_no_crash)
{
	char said[64];

	EXPECT_EQ(W_EXITCODE(EXIT_USAGE, 0), ending_of(allocate_too_much, said));
	EXPECT_STREQ("taskpmu: out of memory\n", said);
	EXPECT_EQ(W_EXITCODE(EXIT_USAGE, 0), ending_of(abort_for_memory, said));
	EXPECT_STREQ("taskpmu: out of memory\n", said);
	EXPECT_EQ(SIGABRT, WTERMSIG(ending_of(abort_otherwise, said)));
}

TEST_HARNESS_MAIN
