/* SPDX-License-Identifier: GPL-2.0-only */
/* What each handler of irq_source.ko adds to r0:k per call. Selftests include this too. */
#ifndef IRQ_SOURCE_H
#define IRQ_SOURCE_H

#define AMOUNT_HARD    3
#define AMOUNT_LEFT    5
#define AMOUNT_RIGHT   7
#define AMOUNT_PRIMARY 11
#define AMOUNT_THREAD  13
/* A softirq adds these before and after whatever interrupts it. */
#define AMOUNT_BEFORE 17
#define AMOUNT_AFTER  19
#define AMOUNT_SOFT   (AMOUNT_BEFORE + AMOUNT_AFTER)
#define AMOUNT_NMI    23
#define AMOUNT_SPARE  29

/* More lines than taskpmu has buckets for. */
#define NR_SPARE_LINES 300

#endif
