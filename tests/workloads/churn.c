// SPDX-License-Identifier: GPL-2.0-only
/* churn [N]: forks and reaps N children that exit at once; without N, until it is killed. */
#include <err.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 0;

	if (argc > 1 && count < 1)
		errx(2, "usage: churn [N]");
	for (long i = 0; !count || i < count; i++) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		if (child < 0 || waitpid(child, NULL, 0) < 0)
			err(1, "child %ld", i);
	}
	return 0;
}
