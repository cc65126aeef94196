// SPDX-License-Identifier: GPL-2.0-only
/*
 * delegate: regions and functions, of equal names, that have other tasks work for them,
 * and some that do not.
 *
 * cflags: -finstrument-functions
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include <taskpmu/region.h>

#include "selftests/lib/instructions.h"

#define UNMARKED __attribute__((no_instrument_function))

#define RUN(function)                      \
	do {                               \
		TASKPMU_REGION(#function); \
		function();                \
	} while (0)

static sem_t job, result;

static UNMARKED void *work(void *unused)
{
	INSTRUCTIONS(1000000);
	return NULL;
}

static UNMARKED void *serve(void *unused)
{
	while (!sem_wait(&job)) {
		work(NULL);
		sem_post(&result);
	}
	return NULL;
}

static void before(void)
{
	work(NULL);
}

static void thread(void)
{
	pthread_t id;

	if (pthread_create(&id, NULL, work, NULL) || pthread_join(id, NULL))
		abort();
}

static void program(void)
{
	if (system("loop 1000000"))
		abort();
}

/* The child goes on inside it, and so is counted. */
static void forks(void)
{
	pid_t pid = fork();

	work(NULL);
	if (!pid)
		exit(0);
	waitpid(pid, NULL, 0);
}

static void pool(void)
{
	sem_post(&job);
	sem_wait(&result);
}

static void beside_idle(void)
{
	work(NULL);
}

int main(void)
{
	pthread_t id;

	RUN(before);
	RUN(thread);
	RUN(program);
	RUN(forks);
	sem_init(&job, 0, 0);
	sem_init(&result, 0, 0);
	if (pthread_create(&id, NULL, serve, NULL))
		abort();
	usleep(10000);
	RUN(pool);
	usleep(10000);
	RUN(beside_idle);
	return 0;
}
