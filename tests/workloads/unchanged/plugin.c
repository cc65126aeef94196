// SPDX-License-Identifier: GPL-2.0-only
/* libunchanged.so: one function of 1,001 instructions. */
#include "selftests/lib/instructions.h"

void plugin_work(void);

void plugin_work(void)
{
	INSTRUCTIONS(1000);
}
