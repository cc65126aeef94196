// SPDX-License-Identifier: GPL-2.0-only
/* Saying that events do not fit the counters, and what would help. */
#include <stdlib.h>

#include "count/processes.h"
#include "count/session.h"

static bool may_add_passes(const struct count_options *options)
{
	return options->has_passes_flag && !options->passes && !options->interval_ns;
}

/* A plan's trials would take counters from under others, so there is none beside them. */
static char *explain_groups(const struct setup *setup, const struct count_options *options)
{
	struct plan *plan = plan_attempt(setup->selection, NULL);
	size_t count = plan->nr_groups;

	if (count > 1) {
		fputc('\n', stderr);
		plan_explain(plan);
		fputc('\n', stderr);
	}
	plan_free(plan);
	if (count < 2)
		return NULL;
	if (!may_add_passes(options))
		return g_strdup("choose one of these groups with -e");
	return g_strdup_printf(
		"add --passes to count the %zu groups one after another, or choose one with -e",
		count);
}

void refusal_die(const struct setup *setup, const struct count_options *options, bool may_fit)
{
	struct held *held = held_read(NULL);
	g_autofree char *openers = processes_with_perf_events();
	g_autofree char *groups = NULL;
	g_autofree char *fix = NULL;
	bool kept = held->main && held->main->kept && held->main->nr_events;

	diag_error("%s%s%s", taskpmu_error(setup->handle),
		   openers ? "\nThese processes have perf events open: " : "",
		   openers ? openers : "");
	if (options->wait_ns && !may_fit)
		diag_error("waiting would not help: these events never fit %s",
			   kept ? "beside the kept ones" : "together");
	if (!held->passing && !options->passes)
		groups = explain_groups(setup, options);

	if (may_fit && options->has_wait_flag && (held->passing || openers))
		list_append(&fix, "", "add --wait to queue for the counters");
	if (groups)
		list_append(&fix, ", or ", "%s", groups);
	else if (held->passing && !held->reserved && may_add_passes(options))
		list_append(&fix, ", or ", "add --passes to count in groups on the free ones");
	else if (held->reserved && !may_fit && may_add_passes(options))
		list_append(&fix, "", "add --passes and --wait to count in groups in your turn");
	if (fix && nmi_watchdog_on())
		list_append(&fix, "; ", "'sudo sysctl kernel.nmi_watchdog=0' frees a counter");
	if (!fix && !may_fit && held->passing)
		fix = g_strdup("count fewer events at once");
	diag_fix("%s", fix ?: taskpmu_error_fix(setup->handle));
	held_free(held);
	exit(diag_failure_status());
}
