// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a name means on every machine: keys, perf's generic events, modifiers. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "event.h"
#include "keys.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KEY(key, event) { #key, event },

static const struct taskpmu_event_key keys[TASKPMU_EVENT_KEYS] = { EVENT_KEYS(KEY) };

static const struct {
	const char *name;
	const char *synonym;
	const char *description;
} hardware[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cycles", "cpu-cycles", "Core clock cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "instructions", NULL, "Retired instructions" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "cache-references", NULL,
					     "Cache accesses: L3 on Intel, L2 on AMD, L1D on Arm" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "cache-misses", NULL,
					 "Cache misses: L3 on Intel, L2 on AMD, L1D on Arm" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "branch-instructions", "branches",
						"Retired branches" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "branch-misses", NULL,
					  "Mispredicted branches; on Arm also speculative ones" },
	[PERF_COUNT_HW_BUS_CYCLES] = { "bus-cycles", NULL, "Bus clock cycles" },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { "stalled-cycles-frontend",
						    "idle-cycles-frontend",
						    "Front-end stall cycles" },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { "stalled-cycles-backend", "idle-cycles-backend",
						   "Back-end stall cycles" },
	[PERF_COUNT_HW_REF_CPU_CYCLES] = { "ref-cycles", NULL, "Cycles at the nominal frequency" },
};

static const struct {
	const char *name;
	const char *description;
} caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "Level 1 data cache" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "Level 1 instruction cache" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "Last-level cache" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "Data TLB" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "Instruction TLB" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "Branch predictor" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node", "Local memory" },
};

/* Indexed by 2 * operation + result. */
static const char *const cache_results[] = {
	"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses",
};

int event_fail(const struct event_error *err, int code, const char *fmt, ...)
{
	va_list args;

	if (err && err->text && err->size) {
		va_start(args, fmt);
		vsnprintf(err->text, err->size, fmt, args);
		va_end(args);
	}
	return code;
}

const struct taskpmu_event_key *taskpmu_event_key(size_t index)
{
	return index < COUNT_OF(keys) ? &keys[index] : NULL;
}

bool event_generic_at(size_t index, struct event_generic *generic)
{
	size_t cache, result;

	if (index < COUNT_OF(hardware)) {
		snprintf(generic->name, sizeof(generic->name), "%s", hardware[index].name);
		generic->description = hardware[index].description;
		generic->type = PERF_TYPE_HARDWARE;
		generic->config = index;
		return true;
	}

	cache = (index - COUNT_OF(hardware)) / COUNT_OF(cache_results);
	result = (index - COUNT_OF(hardware)) % COUNT_OF(cache_results);
	if (cache >= COUNT_OF(caches))
		return false;
	snprintf(generic->name, sizeof(generic->name), "%s-%s", caches[cache].name,
		 cache_results[result]);
	generic->description = caches[cache].description;
	generic->type = PERF_TYPE_HW_CACHE;
	generic->config = cache | (result / 2) << 8 | (result % 2) << 16;
	return true;
}

bool event_generic_find(const char *name, struct event_generic *generic)
{
	for (size_t i = 0; event_generic_at(i, generic); i++) {
		const char *synonym = i < COUNT_OF(hardware) ? hardware[i].synonym : NULL;

		if (!strcasecmp(name, generic->name) || (synonym && !strcasecmp(name, synonym)))
			return true;
	}
	return false;
}

static uint32_t modifier_modes(const char *modifier)
{
	return strcasecmp(modifier, "ku") ? mode_of(mode_modifier, modifier) : ALL_MODES;
}

/* Take ":k", or the "k" of "pmu/terms/k", off @spec and return its modes. */
static uint32_t strip_modifier(char *spec)
{
	char *colon = strrchr(spec, ':'), *slash = strrchr(spec, '/');
	uint32_t modes = colon ? modifier_modes(colon + 1) : 0;

	if (modes) {
		*colon = '\0';
	} else if (slash && slash != strchr(spec, '/')) {
		modes = modifier_modes(slash + 1);
		if (modes)
			slash[1] = '\0';
	}
	return modes;
}

/* Replace a key by its event. Returns the modes of a suffix such as _K, or 0. */
static uint32_t replace_key(char spec[EVENT_SPEC_SIZE], bool allow_suffix)
{
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		size_t len = strlen(keys[i].key);
		uint32_t modes;

		if (strncasecmp(spec, keys[i].key, len))
			continue;
		modes = mode_of(mode_suffix, spec + len);
		if (modes == TASKPMU_COUNT_USER || (modes && allow_suffix)) {
			snprintf(spec, EVENT_SPEC_SIZE, "%s", keys[i].event);
			return modes == TASKPMU_COUNT_USER ? 0 : modes;
		}
	}
	return 0;
}

/*
 * Reduce @spec to the one spelling of its base name: perf's for a generic event,
 * lower case for any other. Returns the modes that it states, or 0 for none.
 */
uint32_t event_name_split(char spec[EVENT_SPEC_SIZE])
{
	uint32_t modes = strip_modifier(spec);
	struct event_generic generic;

	modes |= replace_key(spec, !modes);
	if (event_generic_find(spec, &generic)) {
		snprintf(spec, EVENT_SPEC_SIZE, "%s", generic.name);
		return modes;
	}
	for (char *c = spec; *c; c++) {
		if (*c >= 'A' && *c <= 'Z')
			*c += 'a' - 'A';
	}
	return modes;
}

/* libpfm4's users write EVENT:UMASK for EVENT.UMASK. */
void event_name_dotted(const char *name, char dotted[EVENT_SPEC_SIZE])
{
	char *colon;

	snprintf(dotted, EVENT_SPEC_SIZE, "%s", name);
	colon = strchr(dotted, ':');
	if (colon)
		*colon = '.';
}

static uint32_t fnv1a(const char *text)
{
	uint32_t hash = 0x811c9dc5;

	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x01000193;
	return hash;
}

void event_name_set(struct taskpmu_event *event, const char *base, uint32_t modes)
{
	size_t len = strlen(base);
	const char *colon = len && base[len - 1] == '/' ? "" : ":";

	memset(event->name, 0, sizeof(event->name));
	event->modes = modes;
	/* Some vendor names do not fit. The hash keeps two of those apart. */
	if (snprintf(event->name, sizeof(event->name), "%s%s%s", base, colon,
		     mode_modifier(modes)) >= (int)sizeof(event->name))
		snprintf(event->name, sizeof(event->name), "%.51s~%08x:%s", base, fnv1a(base),
			 mode_modifier(modes));

	memcpy(event->column, event->name, sizeof(event->column));
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		if (strcmp(base, keys[i].event))
			continue;
		memset(event->column, 0, sizeof(event->column));
		snprintf(event->column, sizeof(event->column), "%s%s", keys[i].key,
			 mode_suffix(modes));
	}
}

int taskpmu_event_set_name(struct taskpmu_event *event, const char *name)
{
	char base[EVENT_SPEC_SIZE];
	uint32_t modes;

	if (snprintf(base, sizeof(base), "%s", name) >= (int)sizeof(base))
		return -EINVAL;
	modes = event_name_split(base);
	if (!base[0])
		return -EINVAL;
	event_name_set(event, base, modes ? modes : TASKPMU_COUNT_USER);
	return 0;
}

bool taskpmu_event_equal(const struct taskpmu_event *a, const struct taskpmu_event *b)
{
	return a->modes == b->modes && a->nr_encodings == b->nr_encodings &&
	       a->nr_encodings <= TASKPMU_EVENT_ENCODINGS &&
	       !memcmp(a->encodings, b->encodings, a->nr_encodings * sizeof(a->encodings[0]));
}
