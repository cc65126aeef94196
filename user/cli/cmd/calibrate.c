// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "commands.h"
#include "count/calibration.h"
#include "count/session.h"

static const struct argp argp = {
	.doc = "Measure what one interrupt leaves in the counts of the task that it hits, and "
	       "store that for 'taskpmu stat --correct' with the same events.\v"
	       "Examples:\n"
	       "  taskpmu calibrate\n"
	       "  taskpmu calibrate -e instructions,instructions:k",
};

static const char legend[] =
	"\nInterrupt, Softirq, Fault, Preemption: what each leaves in the task.\n"
	"--correct moves these.\n"
	"Hooks: what taskpmu adds to a whole timer interrupt; NA while others use the set.\n"
	"Noise: the variation of undisturbed work. A leak within it is taken as 0.\n";

static void print_leak(const char *name, int width, const struct leak *leak, double bare)
{
	const double values[] = { leak->hard,	      leak->soft,  leak->fault,
				  leak->whole - bare, leak->noise, leak->preemption };
	char *shown = text_display(name, 0);

	printf("%-*s", width, shown);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		if (isnan(values[i]))
			printf(" %10s", "NA");
		else
			printf(" %10.1f", values[i]);
	}
	putchar('\n');
	free(shown);
}

static void print(const struct taskpmu_info *set, const struct calibration *calibration,
		  const double *bare)
{
	int width = (int)text_width("TIME_NS");

	for (uint32_t i = 0; i < set->nr_events; i++) {
		int own = (int)text_width(set->events[i].column);

		width = own > width ? own : width;
	}
	printf("%-*s %10s %10s %10s %10s %10s %10s\n", width, "Event", "Interrupt", "Softirq",
	       "Fault", "Hooks", "Noise", "Preemption");
	print_leak("TIME_NS", width, &calibration->time, NAN);
	for (uint32_t i = 0; i < set->nr_events; i++)
		print_leak(set->events[i].column, width, &calibration->events[set->index[i]],
			   bare[i]);
	fputs(legend, stdout);
}

/* The hooks are off only while no set runs. */
static void measure_bare(const struct taskpmu_info *set, double *bare)
{
	struct taskpmu *handle = count_connect();
	const struct taskpmu_info *now;
	bool unhooked = !taskpmu_status(handle, &now) && !now->set_id;

	for (uint32_t i = 0; i < set->nr_events; i++)
		bare[i] = unhooked ? leak_measure_bare(&set->events[i]) : NAN;
	taskpmu_free(handle);
}

static int run(const struct count_options *options)
{
	struct calibration calibration;
	double bare[TASKPMU_MAX_EVENTS] = {};
	struct taskpmu_info set;
	struct setup setup;
	char *path;

	setup_open(&setup, options, 0);
	path = calibration_renew(&calibration);
	set = *taskpmu_joined(setup.handle);
	for (size_t i = 0; i < setup.selection->nr_notes; i++)
		diag_error("%s", setup.selection->notes[i]);
	setup_close(&setup);
	measure_bare(&set, bare);
	print(&set, &calibration, bare);
	if (!path)
		return diag_failure_status();
	printf("Stored in %s\n", path);
	free(path);
	return EXIT_SUCCESS;
}

int cmd_calibrate(int argc, char **argv)
{
	struct count_options options = {};
	const struct option_group groups[] = { { &argp },
					       { &events_argp, &options.events },
					       { &metrics_argp, &options.metrics },
					       {} };
	char **operands = option_parse(argc, argv, 0, groups);
	int status;

	if (*operands)
		die_usage("unexpected '%s'; events go after -e", *operands);
	status = run(&options);
	count_options_free(&options);
	return status;
}
