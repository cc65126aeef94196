// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "table/schema.h"

/* clang-format off */
#define COUNTED(key, event) \
	[COL_##key] = { #key, event },
/* clang-format on */

/* Users' scripts depend on these names and their order, so columns are only ever appended. */
const struct schema_key schema_columns[NR_SCHEMA_COLUMNS] = {
	[COL_TIME_NS] = { "TIME_NS" },
	[COL_SWITCHES] = { "SWITCHES" },
	[COL_INTERRUPTS] = { "INTERRUPTS" },
	[COL_FAULTS] = { "FAULTS" },
	[COL_IPC] = { "IPC", .derived = true },
	[COL_MISS_PER_TRIAL] = { "MISS_PER_TRIAL", .derived = true },
	[COL_CYCLES_PER_TRIAL] = { "CYCLES_PER_TRIAL", .derived = true },
	[COL_CYCLES_K] = { "CYCLES_K" },
	[COL_INSTR_K] = { "INSTR_K" },
	EVENT_KEYS(COUNTED)
};

const char *mode_word(enum event_mode mode)
{
	return mode == MODE_USER ? "user" : mode == MODE_KERNEL ? "kernel" : "user+kernel";
}

char *schema_column_name(const char *key, enum event_mode mode)
{
	return g_strdup_printf("%s%s", key, mode_suffix(mode));
}

int schema_key_of(const char *name, enum event_mode *mode)
{
	for (int key = COL_FIRST_KEY; key <= COL_LAST_KEY; key++) {
		size_t length = strlen(schema_columns[key].name);

		if (schema_columns[key].derived || strncmp(name, schema_columns[key].name, length))
			continue;
		for (enum event_mode each = MODE_USER; each <= MODE_BOTH; each++) {
			if (!strcmp(name + length, mode_suffix(each))) {
				*mode = each;
				return key;
			}
		}
	}
	return NO_COLUMN;
}
