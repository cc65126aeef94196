// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What one type of core makes of a name. Whatever can be is reduced to a code on
 * the core's own PMU, so that all spellings of an event get one encoding.
 */
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event.h"

#define MAX_ALIAS_DEPTH 8
#define PERF_PREFIX	"perf::"

/* USR, OS, INT and EN, which manuals include in x86 codes and perf sets itself. */
#define X86_CONTROL_BITS 0x530000ULL

#define PMUV3_EVENT_MASK       0xffffULL
#define PMUV3_SW_INCR	       0x00
#define PMUV3_L1D_CACHE_REFILL 0x03
#define PMUV3_LONG_AND_RDPMC   0x3ULL

static const struct event_core *to_core(const struct taskpmu_core *info)
{
	return (const struct event_core *)info;
}

static bool pmuv3_lists(const struct event_core *core, uint64_t code)
{
	for (size_t i = 0; i < core->events.count; i++) {
		struct taskpmu_event_encoding listed = {};

		if (!event_terms_encode(core, core->events.files[i].value, &listed, NULL) &&
		    listed.config == code)
			return true;
	}
	return false;
}

/*
 * PMUv3 accepts any code and counts zero for one that it lacks. Sysfs shows which
 * of the common events exist. It says nothing of the vendor's, but a PMU without
 * L1D_CACHE_REFILL, which every core with a cache must have, is emulated and has none.
 */
static bool pmuv3_implements(const struct event_core *core, uint64_t code)
{
	bool common = (code & ~0x403fULL) == 0;

	if (core->machine->modelled || code == PMUV3_SW_INCR)
		return true;
	return pmuv3_lists(core, code) || (!common && pmuv3_lists(core, PMUV3_L1D_CACHE_REFILL));
}

/* Bring a code into its one form, and refuse it if it would not be counted as asked. */
static int finish(const struct event_core *core, struct taskpmu_event_encoding *encoding,
		  const struct event_error *err)
{
	uint64_t stray;

	if (core->pmuv3)
		encoding->config1 &= ~PMUV3_LONG_AND_RDPMC;
	else if (pmu_folder_find(&core->formats, "umask") ||
		 event_core_line(core, CPU_LINE_FORMAT, "umask"))
		encoding->config &= ~X86_CONTROL_BITS;

	stray = encoding->config & ~event_config_mask(core);
	if (stray)
		return event_fail(err, -EOPNOTSUPP,
				  "bits 0x%" PRIx64 " of its code are in no field of the PMU %s",
				  stray, core->info.pmu);
	if (encoding->config1 && event_ignores_config1(core))
		return event_fail(
			err, -EOPNOTSUPP,
			"it needs an extra register, which this kernel cannot set on this CPU");
	if (core->pmuv3 && !pmuv3_implements(core, encoding->config & PMUV3_EVENT_MASK))
		return event_fail(err, -EOPNOTSUPP, "this CPU has no such event");

	for (size_t i = core->nr_lines; i--;) {
		const struct cpu_line *line = core->lines[i];

		if (line->kind == CPU_LINE_REFUSE &&
		    event_terms_match(core, line->word[0], encoding, NULL) > 0)
			return event_fail(err, -EOPNOTSUPP, "%s", line->text);
	}
	return 0;
}

static int encode(const struct event_core *core, const char *terms,
		  struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	int ret = event_terms_encode(core, terms, encoding, err);

	return ret ? ret : finish(core, encoding, err);
}

static int resolve_raw(const struct event_core *core, const char *name,
		       struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	const char *digits;

	if (name[0] != 'r')
		return -ENOENT;
	digits = name + (strncmp(name, "r0x", 3) ? 1 : 3);
	if (!*digits || digits[strspn(digits, "0123456789abcdef")])
		return -ENOENT;
	errno = 0;
	encoding->type = core->info.type;
	encoding->config = strtoull(digits, NULL, 16);
	if (errno)
		return event_fail(err, -EINVAL, "a raw code has at most 64 bits");
	return finish(core, encoding, err);
}

static int resolve_sysfs(const struct event_core *core, const char *name,
			 struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	const char *terms = pmu_folder_find(&core->events, name);
	char scale[EVENT_SPEC_SIZE + sizeof(".scale")];

	if (!terms && !strcmp(name, "cycles"))
		terms = pmu_folder_find(&core->events, "cpu-cycles");
	/* A name with a dot is an attribute of an event. */
	if (!terms || strchr(name, '.'))
		return -ENOENT;
	snprintf(scale, sizeof(scale), "%s.scale", name);
	if (pmu_folder_find(&core->events, scale))
		return event_fail(
			err, -EOPNOTSUPP,
			"perf scales it, so it is no count; use -m topdown or its terms, %s/%s/",
			core->info.pmu, terms);
	return encode(core, terms, encoding, err);
}

static bool same_code(const struct taskpmu_event_encoding *a,
		      const struct taskpmu_event_encoding *b)
{
	return !((a->config ^ b->config) & ~X86_CONTROL_BITS) && a->config1 == b->config1;
}

/* libpfm4 has encoded "pmu::event:umask:modifier". perf still decides what "event:umask" is. */
static int defer_to_perf(const struct event_core *core, const char *name,
			 struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	struct taskpmu_event_encoding by_perf, by_libpfm = {};
	const char *qualified = strstr(name, "::");
	char base[EVENT_SPEC_SIZE], *colon = NULL;

	snprintf(base, sizeof(base), "%s", qualified ? qualified + 2 : name);
	while (event_perf_encode(core, base, &by_perf, NULL)) {
		colon = strrchr(base, ':');
		if (!colon)
			return 0;
		*colon = '\0';
	}
	if (!colon)
		*encoding = by_perf;
	else if (!event_pfm_encode(core, base, &by_libpfm, NULL) &&
		 !same_code(&by_perf, &by_libpfm))
		return event_fail(
			err, -EOPNOTSUPP,
			"libpfm4 has another code for '%s' than perf; add terms instead, as in %s/%s,cmask=1/",
			base, core->info.pmu, base);
	return 0;
}

static int resolve_vendor(const struct event_core *core, const char *name,
			  struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	bool only_perf = !strncmp(name, PERF_PREFIX, strlen(PERF_PREFIX));
	int ret = event_perf_encode(core, name + (only_perf ? strlen(PERF_PREFIX) : 0), encoding,
				    err);

	if (ret == -ENOENT && !only_perf) {
		ret = event_pfm_encode(core, name, encoding, err);
		if (!ret)
			ret = defer_to_perf(core, name, encoding, err);
	}
	return ret ? ret : finish(core, encoding, err);
}

static const struct cpu_line *find_name(const struct event_core *core, const char *spelling)
{
	char name[EVENT_SPEC_SIZE];

	event_name_dotted(spelling, name);
	for (size_t i = core->nr_lines; i--;) {
		const struct cpu_line *line = core->lines[i];

		if (cpu_line_names_event(line) && !strcasecmp(line->word[0], name))
			return line;
	}
	return NULL;
}

static int no_such_event(const struct event_core *core, const struct event_error *err)
{
	if (!strcmp(core->info.model, CPU_ANY))
		return event_fail(err, -EOPNOTSUPP, "no CPU table covers this CPU (%s)",
				  core->cpuid);
	return event_fail(err, -EOPNOTSUPP, "this CPU has no such event");
}

static int resolve(const struct event_core *core, const char *name, unsigned int depth,
		   struct taskpmu_event_encoding *encoding, const struct event_error *err);

/* An alias is the first of its targets that the core can count. */
static int resolve_alias(const struct event_core *core, const struct cpu_line *line,
			 unsigned int depth, struct taskpmu_event_encoding *encoding,
			 const struct event_error *err)
{
	int ret = no_such_event(core, err);

	if (depth == MAX_ALIAS_DEPTH)
		return cpu_line_fail(line, err, "the alias '%s' leads back to itself",
				     line->word[0]);
	for (size_t i = 1; ret == -EOPNOTSUPP && i < CPU_LINE_WORDS && line->word[i]; i++) {
		char target[EVENT_SPEC_SIZE];

		snprintf(target, sizeof(target), "%s", line->word[i]);
		if (event_name_split(target))
			return cpu_line_fail(line, err, "an alias takes no mode: '%s'",
					     line->word[i]);
		if (!strcmp(target, "none"))
			break;
		ret = resolve(core, target, depth + 1, encoding, err);
		if (ret == -ENOENT)
			ret = event_fail(err, -EOPNOTSUPP,
					 "%s:%u makes it '%s', which is unknown here", line->file,
					 line->number, line->word[i]);
	}
	return ret;
}

static int resolve_generic(const struct event_core *core, const struct event_generic *generic,
			   struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	/* The table has all of PMUv3's mappings that can be checked against sysfs. */
	if (core->pmuv3)
		return no_such_event(core, err);
	encoding->type = generic->type;
	encoding->config = generic->config;
	if (core->machine->nr_cores > 1)
		encoding->config |= (uint64_t)core->info.type << PERF_PMU_TYPE_SHIFT;
	return 0;
}

static int resolve(const struct event_core *core, const char *name, unsigned int depth,
		   struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	struct event_generic generic;
	bool is_generic = event_generic_find(name, &generic);
	const struct cpu_line *line = find_name(core, name);
	int ret;

	memset(encoding, 0, sizeof(*encoding));
	ret = resolve_sysfs(core, name, encoding, err);
	if (ret != -ENOENT)
		return ret;

	/* x86 lists the hardware events that it has. A hypervisor may have taken this one. */
	if (is_generic && generic.type == PERF_TYPE_HARDWARE && !core->pmuv3 &&
	    !core->machine->modelled)
		line = NULL;
	if (line && line->kind == CPU_LINE_ALIAS)
		return resolve_alias(core, line, depth, encoding, err);
	if (line)
		return encode(core, line->word[1], encoding, err);
	if (is_generic)
		return resolve_generic(core, &generic, encoding, err);

	ret = resolve_raw(core, name, encoding, err);
	return ret != -ENOENT ? ret : resolve_vendor(core, name, encoding, err);
}

/* @name is a base name. -ENOENT, with no text, means that the core does not know it. */
int event_resolve(const struct event_core *core, const char *name,
		  struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	return resolve(core, name, 0, encoding, err);
}

/* Resolve what stands between the slashes: terms, after an event's name or alone. */
int event_resolve_terms(const struct event_core *core, const char *terms,
			struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	size_t len = strcspn(terms, ",");
	char name[EVENT_SPEC_SIZE];
	int ret = -ENOENT;
	bool is_term;

	memset(encoding, 0, sizeof(*encoding));
	snprintf(name, sizeof(name), "%.*s", (int)len, terms);
	is_term = strchr(name, '=') || (name[0] >= '0' && name[0] <= '9') ||
		  (terms[len] && !event_terms_encode(core, name, encoding, NULL));
	if (!is_term) {
		if (event_name_split(name))
			return event_fail(err, -EINVAL, "the mode goes after the last slash");
		ret = event_resolve(core, name, encoding, err);
	}
	if (ret == -ENOENT) {
		if (!terms[len] && !is_term)
			return ret;
		memset(encoding, 0, sizeof(*encoding));
		return encode(core, terms, encoding, err);
	}
	if (ret || !terms[len])
		return ret;
	if (encoding->type != core->info.type)
		return event_fail(err, -EOPNOTSUPP, "the generic event '%s' takes no terms", name);
	return encode(core, terms + len + 1, encoding, err);
}

const struct taskpmu_event_encoding *taskpmu_core_encoding(const struct taskpmu_core *core,
							   const struct taskpmu_event *event)
{
	for (size_t i = 0; i < event->nr_encodings && i < TASKPMU_EVENT_ENCODINGS; i++) {
		const struct taskpmu_event_encoding *encoding = &event->encodings[i];
		uint32_t type = encoding->type;

		if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
			type = encoding->config >> PERF_PMU_TYPE_SHIFT;
		if (!type || type == core->type)
			return encoding;
	}
	return NULL;
}

static bool encodes_as(const struct event_core *core, const char *terms,
		       const struct taskpmu_event_encoding *encoding)
{
	struct taskpmu_event_encoding other = {};

	return !event_terms_encode(core, terms, &other, NULL) &&
	       !memcmp(&other, encoding, sizeof(other));
}

static bool has_fixed(const struct event_core *core, const struct cpu_line *line,
		      const struct taskpmu_event_encoding *encoding)
{
	for (size_t i = 0; i < CPU_LINE_WORDS && line->word[i]; i++) {
		if (encodes_as(core, line->word[i], encoding))
			return true;
	}
	return false;
}

static void add_register(const struct event_core *core, const struct cpu_line *line,
			 const struct taskpmu_event_encoding *encoding, struct taskpmu_needs *needs)
{
	for (size_t i = 2; i < CPU_LINE_WORDS && line->word[i]; i++) {
		if (event_terms_match(core, line->word[i], encoding, NULL) <= 0)
			continue;
		needs->shared = line->word[0];
		needs->nr_shared = strtoul(line->word[1], NULL, 10);
		/* Only the kernel knows a generic event's value, so take it to be like no other. */
		needs->value = encoding->type == core->info.type ? encoding->config1 :
								   ~encoding->config;
	}
}

void taskpmu_core_needs(const struct taskpmu_core *info,
			const struct taskpmu_event_encoding *encoding, struct taskpmu_needs *needs)
{
	const struct event_core *core = to_core(info);

	*needs = (struct taskpmu_needs){ .counters = UINT64_MAX, .width = 1 };
	for (size_t i = 0; i < core->nr_lines; i++) {
		const struct cpu_line *line = core->lines[i];

		if (line->kind == CPU_LINE_FIXED && has_fixed(core, line, encoding))
			needs->fixed = i + 1;
		else if (line->kind == CPU_LINE_EVENT && line->word[2] &&
			 encodes_as(core, line->word[1], encoding))
			event_bits_parse(line->word[2], &needs->counters);
		else if (line->kind == CPU_LINE_RESTRICT &&
			 event_terms_match(core, line->word[0], encoding, NULL) > 0)
			event_bits_parse(line->word[1], &needs->counters);
		else if (line->kind == CPU_LINE_PAIR &&
			 event_terms_match(core, line->word[0], encoding, NULL) > 0)
			needs->width = 2;
		else if (line->kind == CPU_LINE_REGISTER)
			add_register(core, line, encoding, needs);
	}
}

uint64_t taskpmu_core_counters(const struct taskpmu_core *core,
			       const struct taskpmu_event_encoding *encoding, bool *fixed)
{
	struct taskpmu_needs needs;

	taskpmu_core_needs(core, encoding, &needs);
	*fixed = needs.fixed;
	return needs.counters;
}

const char *taskpmu_core_formula(const struct taskpmu_core *info, const char *name)
{
	const struct event_core *core = to_core(info);

	/* The PMU's own figure for the slots in a cycle; 0 if it has none. */
	if (!strcasecmp(name, "width") && core->width && strtoul(core->width, NULL, 16))
		return core->width;
	for (size_t i = core->nr_lines; i--;) {
		const struct cpu_line *line = core->lines[i];

		if ((line->kind == CPU_LINE_DEFINE && !strcasecmp(line->word[0], name)) ||
		    (line->kind == CPU_LINE_METRIC && !strcasecmp(line->word[1], name)))
			return strcasecmp(line->text, "none") ? line->text : NULL;
	}
	return NULL;
}
