// SPDX-License-Identifier: GPL-2.0-only
/* A socket as the input of several runs, which no shell can set up. See also stat_runs.sh. */
#include <sys/socket.h>

#include "count/input.h"
#include "kselftest_harness.h"

#define SIZE 50000

/* One run of a command that checks its input. Returns its status. */
static int run(void)
{
	unsigned char byte;
	int status, got = 0;
	pid_t child;

	inputs_prepare();
	child = fork();
	if (!child) {
		inputs_install();
		closefrom(STDERR_FILENO + 1);
		while (read(STDIN_FILENO, &byte, 1) == 1 && byte == got % 251)
			got++;
		_exit(got != SIZE);
	}
	inputs_feed(child);
	waitpid(child, &status, 0);
	inputs_stop();
	return status;
}

TEST(every_run_reads_the_same_from_a_socket)
{
	static unsigned char data[SIZE];
	int ends[2];

	for (int i = 0; i < SIZE; i++)
		data[i] = i % 251;
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	ASSERT_EQ(SIZE, write(ends[1], data, SIZE));
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	inputs_keep((char *[]){ "cat", NULL });
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0, run());
	inputs_free();
}

TEST_HARNESS_MAIN
