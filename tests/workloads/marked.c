// SPDX-License-Identifier: GPL-2.0-only
/*
 * marked [COUNT | kill | exit | jump]: run regions and functions of known lengths, COUNT
 * times; or once, and then be killed, exit or call longjmp() inside a region.
 *
 * cflags: -finstrument-functions
 */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include <taskpmu/region.h>

#include "selftests/lib/instructions.h"

static __attribute__((noinline)) void thousand(void)
{
	INSTRUCTIONS(1000);
}

static __attribute__((noinline)) void million(void)
{
	INSTRUCTIONS(1000000);
}

static __attribute__((noinline, no_instrument_function)) void regions(void)
{
	taskpmu_region_begin("solve");
	INSTRUCTIONS(5000);
	taskpmu_region_begin("=step, \"one\"");
	INSTRUCTIONS(600);
	taskpmu_region_end();
	taskpmu_region_end();
}

static jmp_buf landing;

static __attribute__((noinline)) void jump(void)
{
	longjmp(landing, 1);
}

static __attribute__((noinline)) void land(void)
{
	if (!setjmp(landing))
		jump();
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "1";
	long count = strtol(how, NULL, 10);

	do {
		regions();
		thousand();
		million();
	} while (--count > 0);

	taskpmu_region_begin("last");
	if (!strcmp(how, "kill"))
		raise(SIGKILL);
	if (!strcmp(how, "exit"))
		exit(3);
	if (!strcmp(how, "jump"))
		land();
	taskpmu_region_end();
	return 0;
}
