// SPDX-License-Identifier: GPL-2.0-only
#include "count/driver.h"
#include "count/calibration.h"
#include "count/session.h"
#include "output/document.h"

static const struct listing_column columns[] = {
	{ "COLUMN", "Event", true },	      { "INTERRUPT", "Interrupt", true },
	{ "SOFTIRQ", "Softirq", true },	      { "FAULT", "Fault", true },
	{ "HOOKS", "Hooks", true },	      { "NOISE", "Noise", true },
	{ "PREEMPTION", "Preemption", true },
};

static const char *const legend[] = {
	"",
	"Interrupt, Softirq, Fault, Preemption: what each leaves in the task.",
	"--correct moves these.",
	"Hooks: what taskpmu adds to a whole timer interrupt; NA while others use the set.",
	"Noise: the variation of undisturbed work. A leak within it is taken as 0.",
};

static void add_leak(struct listing *listing, const char *name, const struct leak *leak,
		     double bare)
{
	const double values[] = { leak->hard,	      leak->soft,  leak->fault,
				  leak->whole - bare, leak->noise, leak->preemption };

	listing_row(listing);
	listing_text(listing, name);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		listing_number(listing, STYLE_MEAN, values[i]);
}

/* Ends @listing. */
static void list_leaks(struct listing *listing, const struct taskpmu_info *set,
		       const struct calibration *calibration, const double *bare)
{
	add_leak(listing, "TIME_NS", &calibration->time, NAN);
	for (uint32_t i = 0; i < set->nr_events; i++)
		add_leak(listing, set->events[i].column, &calibration->events[set->index[i]],
			 bare[i]);
	listing_end(listing);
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

bool calibrate(struct output *output, const struct count_options *options)
{
	struct calibration calibration;
	double bare[TASKPMU_MAX_EVENTS] = {};
	struct taskpmu_info set;
	struct setup setup;
	g_autofree char *path = NULL;

	setup_open(&setup, options, 0);
	path = calibration_obtain(&calibration, setup.handle, true);
	set = *taskpmu_joined(setup.handle);
	for (size_t i = 0; i < setup.selection->nr_notes; i++)
		diag_error("%s", setup.selection->notes[i]);
	setup_close(&setup);
	measure_bare(&set, bare);

	list_leaks(listing_for_people(output, columns, ARRAY_SIZE(columns), SIZE_MAX), &set,
		   &calibration, bare);
	for (size_t i = 0; i < ARRAY_SIZE(legend); i++)
		document_line(output, "%s", legend[i]);
	if (path)
		document_fact(output, "Stored in %s", path);
	list_leaks(listing_for_programs(output, columns, ARRAY_SIZE(columns), "calibrate"), &set,
		   &calibration, bare);
	return path;
}
