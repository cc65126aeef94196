/* SPDX-License-Identifier: GPL-2.0-only */
/* --stable: the command gets the same addresses and the same environment in every run. */
#ifndef CLI_COUNT_STABLE_H
#define CLI_COUNT_STABLE_H

#include "table/table.h"

/* The note on every run that was counted so. */
#define STABLE_NOTE "--stable: the command got fixed addresses and a reduced environment"

/* Dies unless the kernel will let stable_fix_layout() work. */
void stable_check(void);
/* In the child. @kept has patterns of further variables, between commas. */
void stable_reduce_environment(const char *kept);
/* In the child, once the environment is complete. */
void stable_fix_layout(char *const *command);

#endif
