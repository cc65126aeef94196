// SPDX-License-Identifier: GPL-2.0-only
/*
 * unchanged MODE N: calls functions of known lengths, in the ways that main() lists. work() has
 * 2,001 instructions. The status is 0 if the program went as it does without probes.
 */
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/lib/instructions.h"

#define FUNCTION static __attribute__((noipa))

static volatile long sink;
static jmp_buf landing;

FUNCTION void work(void)
{
	INSTRUCTIONS(2000);
}

FUNCTION void tiny(void)
{
	INSTRUCTIONS(4);
}

static inline __attribute__((always_inline)) void vanished(void)
{
	sink++;
}

FUNCTION void *calls(void *count)
{
	for (long i = (long)count; i; i--)
		work();
	vanished();
	return NULL;
}

FUNCTION void descend(long depth)
{
	if (depth)
		descend(depth - 1);
	else
		work();
	sink++;
}

/* Its first instruction is the head of its loop. */
void spin(long count);
#ifdef __aarch64__
__asm__(".text; .type spin, %function; spin: subs x0, x0, 1; b.ne spin; ret; .size spin, . - spin");
#else
__asm__(".text; .type spin, %function; spin: dec %rdi; jnz spin; ret; .size spin, . - spin");
#endif

FUNCTION void to_work(void)
{
	work();
}

FUNCTION void to_pointer(void (*function)(void))
{
	function();
}

FUNCTION long to_library(const char *text)
{
	return strtol(text, NULL, 10);
}

FUNCTION long choose(long which)
{
	switch (which) {
	case 0:
		return sink + 3;
	case 1:
		return sink * 5;
	case 2:
		return sink - 7;
	case 3:
		return sink ^ 11;
	case 4:
		return sink << 2;
	case 5:
		return sink / 13;
	default:
		return 0;
	}
}

FUNCTION void shapes(long count)
{
	for (long i = 0; i < count; i++) {
		spin(50);
		to_work();
		to_pointer(tiny);
		sink = to_library("12345");
		sink = choose(i % 7);
	}
}

FUNCTION void leap(void)
{
	longjmp(landing, 1);
}

FUNCTION void land(void)
{
	if (!setjmp(landing))
		leap();
	work();
	sink++;
}

/* The second thread makes twice as many calls as the first. */
static int threads(long count)
{
	pthread_t ids[2];

	for (long i = 0; i < 2; i++) {
		if (pthread_create(&ids[i], NULL, calls, (void *)((i + 1) * count)))
			return 1;
	}
	return pthread_join(ids[0], NULL) || pthread_join(ids[1], NULL);
}

static int forks(long count)
{
	pid_t child = fork();
	int status;

	calls((void *)count);
	return child && (waitpid(child, &status, 0) != child || status);
}

/* For each byte of input, makes the calls and answers whether work() has a breakpoint. */
static int serve(long count)
{
	const volatile char *code = (const volatile char *)work;
	char first = *code, byte;

	if (write(STDOUT_FILENO, "ready\n", 6) != 6)
		return 1;
	while (read(STDIN_FILENO, &byte, 1) == 1) {
		calls((void *)count);
		if (write(STDOUT_FILENO, *code == first ? "plain\n" : "probe\n", 6) != 6)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (count <= 0)
		return 2;
	if (!strcmp(argv[1], "threads"))
		return threads(count);
	if (!strcmp(argv[1], "fork"))
		return forks(count);
	if (!strcmp(argv[1], "serve"))
		return serve(count);
	if (!strcmp(argv[1], "calls"))
		calls((void *)count);
	else if (!strcmp(argv[1], "descend"))
		descend(count);
	else if (!strcmp(argv[1], "shapes"))
		shapes(count);
	else if (!strcmp(argv[1], "longjmp"))
		while (count--)
			land();
	else if (!strcmp(argv[1], "hot"))
		while (count--)
			tiny();
	else
		return 2;
	return 0;
}
