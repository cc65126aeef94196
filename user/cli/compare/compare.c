// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "compare/compare.h"
#include "compare/print.h"

static bool passes(const struct comparison *comparison)
{
	const struct rules *rules = comparison->rules;

	return !comparison->summary.nr_outside && !(comparison->warned && rules->strict) &&
	       !(comparison->has_gap && rules->tolerances);
}

int compare_files(struct output *output, const struct rules *rules,
		  const struct runs_options *loading, const char *exact, const char *other)
{
	struct runs_options for_exact = { .tags = loading->tags }, for_other = *loading;
	struct runs runs[NR_SIDES] = {};
	struct comparison comparison;
	int status = EXIT_USAGE;

	for_exact.import.by = output->by_given ? output->by : BY_TOTAL;
	for_other.import.by = for_exact.import.by;
	output_open(output);
	if (runs_load(&runs[SIDE_EXACT], exact, &for_exact) &&
	    runs_load(&runs[SIDE_OTHER], other, &for_other)) {
		comparison_init(&comparison, rules, output, runs);
		if (!comparison.failed) {
			document_title(output, "Exact %s against %s", exact, other);
			comparison_show(&comparison);
			status = passes(&comparison) ? EXIT_SUCCESS : EXIT_OUTSIDE;
		}
		comparison_free(&comparison);
	}
	runs_free(&runs[SIDE_EXACT]);
	runs_free(&runs[SIDE_OTHER]);
	if (status == EXIT_USAGE)
		output_discard(output);
	else if (output_close(output))
		status = EXIT_USAGE;
	return status;
}
