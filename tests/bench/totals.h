/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF program shares with its loader. */
#ifndef BENCH_TOTALS_H
#define BENCH_TOTALS_H

#include <linux/types.h>

#define TOTALS_EVENTS 6

struct totals {
	__u64 count[TOTALS_EVENTS];
};

#endif
