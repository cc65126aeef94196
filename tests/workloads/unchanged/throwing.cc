// SPDX-License-Identifier: GPL-2.0-only
// unchanged-cxx: overloads, and exceptions. The status is 0 if all five were caught.
#include "selftests/lib/instructions.h"

#define FUNCTION __attribute__((noipa))

namespace demo
{
FUNCTION void work(int)
{
	INSTRUCTIONS(2000);
}

FUNCTION void work(double)
{
	INSTRUCTIONS(1000);
}

FUNCTION void risky(int number)
{
	if (number % 2)
		throw number;
}

FUNCTION void through(void (*function)(int), int number)
{
	function(number);
}

FUNCTION int catcher(int number)
{
	try {
		through(risky, number);
	} catch (int) {
		return 1;
	}
	return 0;
}

FUNCTION void release(int *number)
{
	delete number;
}
}

int main()
{
	int caught = 0;

	for (int i = 0; i < 10; i++) {
		caught += demo::catcher(i);
		demo::work(i);
		demo::work(1.0);
		demo::release(new int);
	}
	return caught != 5;
}
