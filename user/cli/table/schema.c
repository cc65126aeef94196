// SPDX-License-Identifier: GPL-2.0-only
/* The names that users' scripts depend on. Every list here is only ever appended to. */
#include <stdio.h>
#include <string.h>

#include "table/table.h"

static double ipc(const struct table *table, size_t row, const void *arg)
{
	return ratio_of(table_get_ratio(table, row, COL_INSTR),
			table_get_ratio(table, row, COL_CYCLES));
}

struct mode_ipc {
	const char *name, *instructions, *cycles;
	bool beside_ipc; /* the default events have no IPC_K */
};

static const struct mode_ipc mode_ipcs[] = {
	{ "IPC_K", "INSTR_K", "CYCLES_K" },
	{ "IPC_UK", "INSTR_UK", "CYCLES_UK", true },
};

static double mode_ipc(const struct table *table, size_t row, const void *arg)
{
	const struct mode_ipc *names = arg;

	return ratio_of(table_get_ratio(table, row, table_find_column(table, names->instructions)),
			table_get_ratio(table, row, table_find_column(table, names->cycles)));
}

static bool is_counted(const struct table *table, const char *name)
{
	int column = table_find_column(table, name);

	return column != NO_COLUMN &&
	       (table->columns[column].event || table_column_has_values(table, column));
}

static bool applies(const struct mode_ipc *names, const struct table *table)
{
	return is_counted(table, names->instructions) && is_counted(table, names->cycles) &&
	       (names->beside_ipc || !is_counted(table, "INSTR") || !is_counted(table, "CYCLES"));
}

bool table_has_mode_ipcs(const struct table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(mode_ipcs); i++) {
		if (applies(&mode_ipcs[i], table))
			return true;
	}
	return false;
}

void table_add_mode_ipcs(struct table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(mode_ipcs); i++) {
		if (applies(&mode_ipcs[i], table))
			table_add_derived(table, mode_ipcs[i].name, mode_ipc, &mode_ipcs[i]);
	}
}

bool table_counts_user_only(const struct table *table)
{
	unsigned int modes = 0;

	for (int column = 0; column < table->nr_columns; column++)
		modes |= table->columns[column].event ? table->columns[column].mode : 0;
	return modes == MODE_USER;
}

static double misses_per_trial(const struct table *table, size_t row, const void *arg)
{
	return ratio_of(table_get_ratio(table, row, COL_CACHE_MISS), (double)table->meta.trials);
}

static double cycles_per_trial(const struct table *table, size_t row, const void *arg)
{
	return ratio_of(table_get_ratio(table, row, COL_CYCLES), (double)table->meta.trials);
}

const struct schema_key schema_columns[NR_SCHEMA_COLUMNS] = {
	[COL_TIME_NS] = { "TIME_NS" },
	[COL_SWITCHES] = { "SWITCHES" },
	[COL_INTERRUPTS] = { "INTERRUPTS" },
	[COL_FAULTS] = { "FAULTS" },
	[COL_CYCLES] = { "CYCLES", "cycles" },
	[COL_INSTR] = { "INSTR", "instructions" },
	[COL_IPC] = { "IPC", .formula = ipc },
	[COL_CACHE_LOADS] = { "CACHE_LOADS", "cache-references" },
	[COL_CACHE_MISS] = { "CACHE_MISS", "cache-misses" },
	[COL_L1_LOADS] = { "L1_LOADS", "L1-dcache-loads" },
	[COL_L1_MISSES] = { "L1_MISSES", "L1-dcache-load-misses" },
	[COL_L2_LOADS] = { "L2_LOADS" },
	[COL_L2_MISSES] = { "L2_MISSES" },
	[COL_L3_LOADS] = { "L3_LOADS" },
	[COL_L3_MISSES] = { "L3_MISSES" },
	[COL_TLB_LOADS] = { "TLB_LOADS", "dTLB-loads" },
	[COL_TLB_MISSES] = { "TLB_MISSES", "dTLB-load-misses" },
	[COL_BRANCH_INSTR] = { "BRANCH_INSTR", "branch-instructions" },
	[COL_BRANCH_MISSES] = { "BRANCH_MISSES", "branch-misses" },
	[COL_MISS_PER_TRIAL] = { "MISS_PER_TRIAL", .formula = misses_per_trial },
	[COL_CYCLES_PER_TRIAL] = { "CYCLES_PER_TRIAL", .formula = cycles_per_trial },
	[COL_CYCLES_K] = { "CYCLES_K" },
	[COL_INSTR_K] = { "INSTR_K" },
};

const char *const row_field_names[NR_ROW_FIELDS] = {
	"KIND", "ID", "PID", "TID", "PPID", "NAME", "CPU", "STATE", "FLAGS",
};

const char *const row_kind_names[NR_ROW_KINDS] = {
	"task",	   "irq",  "softirq", "nmi",   "idle",	 "overflow",
	"process", "name", "cpu",     "total", "region", "function",
};

const char *const row_state_names[NR_ROW_STATES] = { "NA", "live", "exited" };

const struct flag_name row_flags[NR_ROW_FLAGS] = {
	{ "partial", "part of the work was not counted, so the true counts are higher" },
	{ "gap", "a counter stopped or jumped, or the task was hidden for a while" },
	{ "stale", "read without interrupting its CPU, so the latest work may be missing" },
	{ "corrected", "the calibrated cost of interrupts was moved from tasks to interrupts" },
	{ "scaled", "perf multiplexed the event and scaled the value up" },
	{ "drift", "the task did different work in different passes" },
	{ "estimate", "holds a value that is estimated, not counted" },
	{ "overflow", "holds tasks that found no record of their own" },
	{ "window", "its events were counted in different windows of time" },
	{ "sampled", "estimated from samples" },
	{ "failed", "the command ended with an error" },
};

static const char *const mode_suffixes[] = {
	[MODE_USER] = "",
	[MODE_KERNEL] = "_K",
	[MODE_BOTH] = "_UK",
};

char *row_flags_text(char buffer[FLAGS_SIZE], unsigned int flags)
{
	int used = 0;

	*buffer = '\0';
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (flags & 1U << bit)
			used += snprintf(buffer + used, FLAGS_SIZE - used, "%s%s", used ? "+" : "",
					 row_flags[bit].name);
	}
	return buffer;
}

char *schema_column_name(const char *key, enum event_mode mode)
{
	return g_strdup_printf("%s%s", key, mode_suffixes[mode]);
}

int schema_key_of(const char *name, enum event_mode *mode)
{
	for (int key = COL_FIRST_KEY; key <= COL_LAST_KEY; key++) {
		size_t length = strlen(schema_columns[key].name);

		if (schema_columns[key].formula || strncmp(name, schema_columns[key].name, length))
			continue;
		for (enum event_mode each = MODE_USER; each <= MODE_BOTH; each++) {
			if (!strcmp(name + length, mode_suffixes[each])) {
				*mode = each;
				return key;
			}
		}
	}
	return NO_COLUMN;
}
