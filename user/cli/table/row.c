// SPDX-License-Identifier: GPL-2.0-only
/* Users' scripts depend on these names. Every list here is only ever appended to. */
#include <inttypes.h>
#include <stdio.h>

#include "table/row.h"

const char *const row_field_names[NR_ROW_FIELDS] = {
	"KIND", "ID", "PID", "TID", "PPID", "NAME", "CPU", "STATE", "FLAGS",
};

const char *const row_kind_names[NR_ROW_KINDS] = {
	"task", "irq",	 "softirq", "nmi",	"idle",	  "overflow", "process", "name",
	"cpu",	"total", "region",  "function", "cgroup", "user",     "core",	 "socket",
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

char *row_flags_text(char buffer[FLAGS_SIZE], unsigned int flags)
{
	int used = 0;

	*buffer = '\0';
	for (int bit = 0; bit < NR_ROW_FLAGS && flags >> bit; bit++) {
		if (flags & 1U << bit)
			used += snprintf(buffer + used, FLAGS_SIZE - used, "%s%s", used ? "+" : "",
					 row_flags[bit].name);
	}
	return buffer;
}

unsigned int row_flag_named(const char *name)
{
	for (int bit = 0; bit < NR_ROW_FLAGS; bit++) {
		if (!g_ascii_strcasecmp(name, row_flags[bit].name))
			return 1U << bit;
	}
	return 0;
}

char *row_label(const struct row *row)
{
	int id = row->kind == ROW_PROCESS ? row->pid : row->tid;
	bool is_interrupt = row_kind_is_interrupt(row->kind);
	GString *label = g_string_new(is_interrupt ? row_kind_names[row->kind] : "");

	if (row->kind == ROW_IRQ && row->id != COUNT_NA)
		g_string_append_printf(label, " %" PRIu64, row->id);
	if (row->name)
		g_string_append_printf(label, "%s%s", is_interrupt ? " " : "", row->name);
	if (id != ID_NA)
		g_string_append_printf(label, "%s%d", is_interrupt || row->name ? "-" : "", id);
	if (row->cpu != ID_NA && is_interrupt)
		g_string_append_printf(label, " on CPU %d", row->cpu);
	if (label->len || row->name)
		return g_string_free(label, false);
	g_string_free(label, true);
	return row->cpu != ID_NA ? g_strdup_printf("CPU %d", row->cpu) :
				   g_strdup(row_kind_names[row->kind]);
}
