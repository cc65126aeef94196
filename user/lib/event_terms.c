// SPDX-License-Identifier: LGPL-2.1-or-later
/* Terms such as "event=0x24,umask=0x3f", and the formats that place them in an encoding. */
#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "event.h"

/* The bits of config, config1 or config2 that a field takes. */
struct field {
	unsigned int word;
	uint64_t bits;
};

/* A field and its value. Only a pattern may give a range. */
struct term {
	struct field field;
	uint64_t low, high;
};

static const char *const word_names[] = { "config", "config1", "config2" };

#define WORDS (sizeof(word_names) / sizeof(word_names[0]))

/* Decimal, or hexadecimal after 0x. As in perf, a leading zero is not octal. */
static bool parse_number(const char **text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	errno = 0;
	*value = strtoull(*text, &end, strncasecmp(*text, "0x", 2) ? 10 : 16);
	*text = end;
	return !errno;
}

static bool parse_range(const char **text, uint64_t *low, uint64_t *high)
{
	if (!parse_number(text, low))
		return false;
	*high = *low;
	if (**text != '-')
		return true;
	++*text;
	return parse_number(text, high) && *high >= *low;
}

/* "0-7,32-35" or "none" as a mask. */
bool event_bits_parse(const char *list, uint64_t *bits)
{
	uint64_t low, high;

	*bits = 0;
	if (!strcasecmp(list, "none"))
		return true;
	do {
		if (!parse_range(&list, &low, &high) || high > 63)
			return false;
		*bits |= (UINT64_MAX >> (63 - high)) & (UINT64_MAX << low);
	} while (*list++ == ',');
	return !list[-1];
}

static bool parse_format(const char *format, struct field *field)
{
	for (unsigned int word = 0; word < WORDS; word++) {
		size_t len = strlen(word_names[word]);

		field->word = word;
		if (!strncasecmp(format, word_names[word], len) && format[len] == ':')
			return event_bits_parse(format + len + 1, &field->bits);
	}
	return false;
}

bool event_format_valid(const char *format)
{
	struct field field;

	return parse_format(format, &field) && field.bits;
}

static bool find_field(const struct event_core *core, const char *name, struct field *field)
{
	const char *format = pmu_folder_find(&core->formats, name);
	const struct cpu_line *line;

	field->bits = UINT64_MAX;
	for (unsigned int word = 0; word < WORDS; word++) {
		field->word = word;
		if (!strcasecmp(name, word_names[word]))
			return true;
	}
	if (format)
		return parse_format(format, field);
	line = event_core_line(core, CPU_LINE_FORMAT, name);
	return line && parse_format(line->word[1], field);
}

/* The bits of config that belong to a field; all, if no field is known. */
uint64_t event_config_mask(const struct event_core *core)
{
	struct field field;
	uint64_t mask = 0;

	for (size_t i = 0; i < core->formats.count; i++) {
		if (parse_format(core->formats.files[i].value, &field) && !field.word)
			mask |= field.bits;
	}
	for (size_t i = 0; core->machine->modelled && i < core->nr_lines; i++) {
		if (core->lines[i]->kind == CPU_LINE_FORMAT &&
		    parse_format(core->lines[i]->word[1], &field) && !field.word)
			mask |= field.bits;
	}
	return mask ? mask : UINT64_MAX;
}

/* Whether the tables know of fields in config1, and the driver of none: it is older than the CPU. */
bool event_ignores_config1(const struct event_core *core)
{
	struct field field;

	for (size_t i = 0; i < core->formats.count; i++) {
		if (parse_format(core->formats.files[i].value, &field) && field.word == 1)
			return false;
	}
	return core->formats.count && event_core_line(core, CPU_LINE_FORMAT, "offcore_rsp");
}

/* Spread the low bits of @value over the set bits of @bits. */
static uint64_t deposit(uint64_t value, uint64_t bits)
{
	uint64_t word = 0;

	for (; bits; bits &= bits - 1, value >>= 1) {
		if (value & 1)
			word |= bits & -bits;
	}
	return word;
}

/* Read "field=value", "field", which means 1, or a number, which is all of config. */
static int next_term(const struct event_core *core, const char **terms, struct term *term,
		     const struct event_error *err)
{
	const char *start = *terms, *value = start + strcspn(start, "=,");
	int len = strcspn(start, ",");
	char name[EVENT_SPEC_SIZE];
	int width;

	*terms = start[len] ? start + len + 1 : NULL;
	snprintf(name, sizeof(name), "%.*s", (int)(value - start), start);
	if (isdigit((unsigned char)*start)) {
		snprintf(name, sizeof(name), "%s", word_names[0]);
		value = start;
	} else {
		value = *value == '=' ? value + 1 : "1";
	}

	if (!find_field(core, name, &term->field))
		return event_fail(
			err, -EINVAL,
			"the PMU %s has no field '%.40s'; its fields are in /sys/bus/event_source/devices/%s/format",
			core->info.pmu, name, core->info.pmu);
	if (!parse_range(&value, &term->low, &term->high) || (*value && *value != ','))
		return event_fail(
			err, -EINVAL,
			"bad number in '%.*s'; write it in decimal, or in hexadecimal after 0x",
			len, start);
	width = __builtin_popcountll(term->field.bits);
	if (width < 64 && term->high >> width)
		return event_fail(err, -EINVAL, "'%.*s' does not fit the field's %d bits", len,
				  start, width);
	return 0;
}

/* Set the fields that @terms name in @encoding, and leave the others. */
int event_terms_encode(const struct event_core *core, const char *terms,
		       struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	uint64_t *words[] = { &encoding->config, &encoding->config1, &encoding->config2 };
	struct term term = {};

	while (terms) {
		int ret = next_term(core, &terms, &term, err);

		if (ret)
			return ret;
		if (term.low != term.high)
			return event_fail(err, -EINVAL, "an event takes values, not ranges");
		*words[term.field.word] &= ~term.field.bits;
		*words[term.field.word] |= deposit(term.low, term.field.bits);
	}
	encoding->type = core->info.type;
	return 0;
}

/* Whether @encoding is a generic event whose name fits @pattern; -ENOENT if no name does. */
static int match_generic(const char *pattern, const struct taskpmu_event_encoding *encoding)
{
	struct event_generic generic;
	int ret = -ENOENT;

	for (size_t i = 0; ret <= 0 && event_generic_at(i, &generic); i++) {
		if (!fnmatch(pattern, generic.name, FNM_CASEFOLD))
			ret = encoding->type == generic.type &&
			      (uint32_t)encoding->config == generic.config;
	}
	return ret;
}

/*
 * 1 if every field that @terms name has its value in @encoding, 0 if not, or an error.
 * Generic events that only the kernel maps to a code are matched by name, as in "LLC-*".
 */
int event_terms_match(const struct event_core *core, const char *terms,
		      const struct taskpmu_event_encoding *encoding, const struct event_error *err)
{
	const uint64_t words[] = { encoding->config, encoding->config1, encoding->config2 };
	bool match = encoding->type == core->info.type;
	int generic = strchr(terms, '=') ? -ENOENT : match_generic(terms, encoding);
	struct term term = {};

	if (generic != -ENOENT)
		return generic;
	while (terms) {
		int ret = next_term(core, &terms, &term, err);
		uint64_t value;

		if (ret)
			return ret;
		/* Depositing keeps the order of values. */
		value = words[term.field.word] & term.field.bits;
		if (value < deposit(term.low, term.field.bits) ||
		    value > deposit(term.high, term.field.bits))
			match = false;
	}
	return match;
}
