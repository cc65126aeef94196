/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The schema's keys and the spellings of modes, for the library and the command alike. */
#ifndef LIB_KEYS_H
#define LIB_KEYS_H

#include <strings.h>

#include <taskpmu/events.h>

/* The keys that count one event each, as KEY(key, event). Each pair is the sides of a ratio. */
#define EVENT_KEYS(KEY)                          \
	KEY(CYCLES, "cycles")                    \
	KEY(INSTR, "instructions")               \
	KEY(CACHE_LOADS, "cache-references")     \
	KEY(CACHE_MISS, "cache-misses")          \
	KEY(L1_LOADS, "L1-dcache-loads")         \
	KEY(L1_MISSES, "L1-dcache-load-misses")  \
	KEY(L2_LOADS, "l2-accesses")             \
	KEY(L2_MISSES, "l2-misses")              \
	KEY(L3_LOADS, "l3-accesses")             \
	KEY(L3_MISSES, "l3-misses")              \
	KEY(TLB_LOADS, "dTLB-loads")             \
	KEY(TLB_MISSES, "dTLB-load-misses")      \
	KEY(BRANCH_INSTR, "branch-instructions") \
	KEY(BRANCH_MISSES, "branch-misses")

/* @modes are TASKPMU_COUNT_USER, TASKPMU_COUNT_KERNEL or both. */
#define ALL_MODES (TASKPMU_COUNT_USER | TASKPMU_COUNT_KERNEL)

/* What follows the colon of an event's name; "" for no modes. */
static inline const char *mode_modifier(uint32_t modes)
{
	static const char *const modifiers[] = { "", "u", "k", "uk" };

	return modifiers[modes & ALL_MODES];
}

/* What follows a key in the name of its column. */
static inline const char *mode_suffix(uint32_t modes)
{
	static const char *const suffixes[] = { "", "", "_K", "_UK" };

	return suffixes[modes & ALL_MODES];
}

/* The modes that @spell gives as @text, in any letter case, or 0: mode_of(mode_suffix, "_K"). */
static inline uint32_t mode_of(const char *(*spell)(uint32_t modes), const char *text)
{
	for (uint32_t modes = TASKPMU_COUNT_USER; modes <= ALL_MODES; modes++) {
		if (!strcasecmp(text, spell(modes)))
			return modes;
	}
	return 0;
}

#endif
