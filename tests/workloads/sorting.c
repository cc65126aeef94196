// SPDX-License-Identifier: GPL-2.0-only
/*
 * sorting: many calls of small functions. compare() and step() never enter the kernel,
 * and ask() does once.
 *
 * cflags: -finstrument-functions
 */
#include <stdlib.h>
#include <unistd.h>

#include "selftests/lib/instructions.h"

#define COUNT 600

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) void step(void)
{
	INSTRUCTIONS(400);
}

static __attribute__((noinline)) void ask(void)
{
	getppid();
}

int main(void)
{
	static int numbers[COUNT];
	int i;

	for (i = 0; i < COUNT; i++)
		numbers[i] = i * 7919 % 1009;
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	for (i = 0; i < COUNT; i++)
		step();
	for (i = 0; i < COUNT; i++)
		ask();
	return 0;
}
