/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists of CPUs and counters in words. The command uses this too; it is not exported. */
#ifndef LIB_RANGES_H
#define LIB_RANGES_H

#include <stddef.h>
#include <stdint.h>

/* Ascending @numbers as "0-3,6", to be freed; NULL without memory. */
char *ranges_text(const uint32_t *numbers, size_t count);

#endif
