/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module is counting, and for whom. */
#ifndef CLI_COUNT_STATUS_H
#define CLI_COUNT_STATUS_H

#include "output/output.h"

/* Dies without the module. */
void status_print(struct output *output);

#endif
