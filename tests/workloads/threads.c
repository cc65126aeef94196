// SPDX-License-Identifier: GPL-2.0-only
/*
 * threads N [AT_ONCE]: creates N threads named "short", AT_ONCE (1) at a time. A
 * batch lives until all of it exists.
 *
 * threads N hold: all N stay until standard input ends. Prints "ready" once they exist.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define STACK_SIZE (128 * 1024)

static pthread_barrier_t all_exist, may_exit;

static void *run(void *hold)
{
	prctl(PR_SET_NAME, "short");
	pthread_barrier_wait(&all_exist);
	if (hold)
		pthread_barrier_wait(&may_exit);
	return NULL;
}

static void run_batch(long count, bool hold)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t attr;

	if (!threads)
		err(1, "calloc");
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_SIZE);
	pthread_attr_setguardsize(&attr, 0);
	pthread_barrier_init(&all_exist, NULL, count + 1);
	pthread_barrier_init(&may_exit, NULL, count + 1);
	for (long i = 0; i < count; i++) {
		errno = pthread_create(&threads[i], &attr, run, hold ? threads : NULL);
		if (errno)
			err(1, "thread %ld", i);
	}
	pthread_barrier_wait(&all_exist);
	if (hold) {
		puts("ready");
		fflush(stdout);
		while (getchar() != EOF)
			;
		pthread_barrier_wait(&may_exit);
	}
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&all_exist);
	pthread_barrier_destroy(&may_exit);
	free(threads);
}

int main(int argc, char **argv)
{
	bool hold = argc > 2 && !strcmp(argv[2], "hold");
	long left = argc > 1 ? atol(argv[1]) : 0;
	long batch = argc > 2 ? atol(argv[2]) : 1;

	if (hold)
		batch = left;
	if (left < 1 || batch < 1)
		errx(2, "usage: threads N [AT_ONCE | hold]");
	for (; left > 0; left -= batch)
		run_batch(left < batch ? left : batch, hold);
	return 0;
}
