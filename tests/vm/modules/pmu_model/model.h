/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An x86 PMU and a driver that misbehave on request; docs/model.md is the manual.
 *
 * Everything that touches a CPU's counters runs on that CPU with interrupts off.
 * NMIs arrive only where model_nmi() asks for one.
 */
#ifndef PMU_MODEL_H
#define PMU_MODEL_H

#include <linux/perf_event.h>

#define MODEL_WIDTH	 48
#define MODEL_MASK	 GENMASK_ULL(MODEL_WIDTH - 1, 0)
#define MODEL_MAX_PERIOD (MODEL_MASK >> 1)

#define MODEL_NR_COUNTERS 8

/* Bits of hw.config, besides the event's code. */
#define MODEL_CODE   0xffffU
#define MODEL_USER   BIT(16)
#define MODEL_KERNEL BIT(17)

/* events.c */
#define MODEL_RATE_INCREMENT U32_MAX

extern const struct attribute_group *model_groups[];
int model_event_code(const struct perf_event_attr *attr);
u32 model_event_rate(u32 code);

/* modes.c */
u64 model_instructions(u32 modes);
void model_modes_hook(void);
void model_modes_unhook(void);

/* hardware.c */
u64 model_counter_read(int idx);
void model_counter_write(int idx, u64 value);
void model_counter_select(int idx, u32 config);
bool model_counter_overflowed(int idx);
void model_freeze(void);
void model_thaw(void);
bool model_frozen(void);
void model_poll(void);
void model_nmi(void (*handler)(void));
int model_hardware_init(void);
void model_hardware_exit(void);

/* driver.c */
extern struct pmu model_pmu;

struct perf_event *model_driver_event(int idx);
void model_driver_assign(struct perf_event *event, int idx);
void model_driver_update(struct perf_event *event);
void model_driver_reload(struct perf_event *event);
void model_driver_start(struct perf_event *event, int flags);
void model_driver_start_all(void);
void model_driver_stop(struct perf_event *event, int flags);
void model_driver_overflow(void);

/* hostile.c */
void model_hostile_before_read(struct pt_regs *regs);
bool model_hostile_step(struct pt_regs *regs);
void model_hostile_tear(void);

#endif
