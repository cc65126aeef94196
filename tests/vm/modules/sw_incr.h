/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SW_INCR_H
#define SW_INCR_H

#include <linux/types.h>

/* Advance the event r0:k on this CPU by exactly @amount. Any context. */
void sw_incr(u64 amount);

/* The x86 model's counterpart of PMSWINC_EL0. */
void pmu_model_increment(u64 amount);

#endif
