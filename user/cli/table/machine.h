/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of the machine that counts. */
#ifndef CLI_MACHINE_H
#define CLI_MACHINE_H

#include "table/table.h"

/* Fills in the source, CPU, microcode, kernel, governor, SMT and start time. */
void table_describe_machine(struct table *table);

#endif
