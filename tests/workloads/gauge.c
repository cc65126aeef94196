// SPDX-License-Identifier: GPL-2.0-only
/*
 * gauge COMMAND...: runs the command beside a real-time sleeper. Prints the command's
 * peak memory in KiB, and the sleeper's longest delay in ns. On PREEMPT_RT that is
 * about the longest stretch with interrupts or preemption off.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SECOND	  1000000000LL
#define PERIOD_NS 100000

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static long long oversleep(void)
{
	long long due = now_ns() + PERIOD_NS;

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ due / SECOND, due % SECOND }, NULL);
	return now_ns() - due;
}

int main(int argc, char **argv)
{
	const struct sched_param highest = { .sched_priority = 99 };
	long long longest = 0, delay;
	struct rusage usage;
	int status;
	pid_t child;

	if (argc < 2)
		errx(2, "usage: gauge COMMAND...");
	if (sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &highest))
		err(1, "cannot use SCHED_FIFO");
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (!child) {
		execvp(argv[1], argv + 1);
		err(127, "%s", argv[1]);
	}
	while (!wait4(child, &status, WNOHANG, &usage)) {
		delay = oversleep();
		longest = delay > longest ? delay : longest;
	}
	if (status)
		errx(1, "%s failed", argv[1]);
	printf("%ld %lld\n", usage.ru_maxrss, longest);
	return 0;
}
