// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "doctor/doctor.h"
#include "events/cores.h"
#include "output/document.h"
#include "output/json.h"

#define REPORT_VERSION 1

static const char *const status_names[] = { "ok", "warn", "fail", "skip" };

/* A row for each check, then for each event, then for the verdict. */
static const struct listing_column columns[] = {
	{ "SECTION" }, { "NAME" }, { "PMU" }, { "STATUS" }, { "DETAIL" }, { "FIX" },
};

static const char *verdict_of(const struct doctor *doctor)
{
	if (doctor_count(doctor, STATUS_FAIL))
		return "fail";
	return doctor->proven ? "pass" : "untested";
}

static void add_row(struct listing *data, const char *const cells[ARRAY_SIZE(columns)])
{
	listing_row(data);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		listing_text(data, cells[i]);
}

static void print_checks(struct output *output, struct listing *data, const struct doctor *doctor)
{
	const char *last_fix = NULL;

	for (size_t i = 0; i < doctor->nr_checks; i++) {
		const struct check *check = &doctor->checks[i];
		const char *status = status_names[check->status];

		if (!i || i == doctor->nr_setup_checks)
			document_heading(output, i ? "Counting" : "Setup");
		document_line(output, "  %-4s  %-10s  %s",
			      check->status == STATUS_FAIL ? "FAIL" : status, check->name,
			      check->detail);
		if (check->fix && g_strcmp0(check->fix, last_fix)) {
			document_line(output, "  %-4s  %-10s  fix: %s", "", "", check->fix);
			last_fix = check->fix;
		}
		add_row(data,
			(const char *[]){ i < doctor->nr_setup_checks ? "setup" : "counting",
					  check->name, NULL, status, check->detail, check->fix });
	}
}

static void print_grades(struct output *output, struct listing *data, const struct doctor *doctor,
			 const struct taskpmu_core *core)
{
	int names = 0, grades = 0;
	bool first = true;

	for (size_t i = 0; i < doctor->nr_events; i++) {
		names = MAX(names, (int)strlen(doctor->events[i].event.column));
		grades = MAX(grades, (int)strlen(grade_names[doctor->events[i].grade.kind]));
	}
	for (size_t i = 0; i < doctor->nr_events; i++) {
		const struct graded_event *graded = &doctor->events[i];
		const char *name = graded->event.column, *grade = grade_names[graded->grade.kind];
		g_autofree char *evidence = grade_text(&graded->grade);

		if (graded->core != core)
			continue;
		if (first)
			document_heading(output, "Events on %s", core->pmu);
		first = false;
		document_line(output, "  %-*s  %-*s  %s", names, name, grades, grade, evidence);
		add_row(data, (const char *[]){ "event", name, core->pmu, grade, evidence, NULL });
	}
}

static char *conclusion_of(const struct doctor *doctor)
{
	size_t failures = doctor_count(doctor, STATUS_FAIL);
	size_t warnings = doctor_count(doctor, STATUS_WARN);

	if (failures)
		return g_strdup_printf("Failed: %zu check%s.", failures, failures == 1 ? "" : "s");
	if (!doctor->proven)
		return g_strdup(
			"Nothing failed, but no event could be tested on a loop of known length.");
	if (warnings)
		return g_strdup_printf("Passed, with %zu warning%s.", warnings,
				       warnings == 1 ? "" : "s");
	return g_strdup("Passed.");
}

static void print_findings(struct output *output, const struct doctor *doctor)
{
	struct listing *data = listing_for_programs(output, columns, ARRAY_SIZE(columns), "doctor");
	g_autofree char *conclusion = conclusion_of(doctor);

	print_checks(output, data, doctor);
	for_each_core(core, doctor->machine)
		print_grades(output, data, doctor, core);
	document_heading(output, "%s", conclusion);
	add_row(data,
		(const char *[]){ "verdict", NULL, NULL, verdict_of(doctor), conclusion, NULL });
	listing_end(data);
}

static void put_grade(struct json_object *object, const struct grade *grade)
{
	struct json_object *runs;

	json_add_text(object, "grade", grade_names[grade->kind]);
	json_add_real(object, "expected_per_iteration",
		      grade->expected == RATE_UNKNOWN ? NAN : (double)grade->expected);
	json_add_real(object, "per_iteration", grade->rate);
	json_add_int(object, "per_hit", grade->per_hit);
	json_add_real(object, "worst_error", grade->worst);
	runs = json_add_array(object, "runs");
	for (size_t i = 0; i < grade->nr_samples; i++) {
		struct json_object *run = json_append_object(runs);

		json_add_int(run, "iterations", (int64_t)grade->samples[i].iterations);
		json_add_int(run, "count", grade->samples[i].count);
		json_add_int(run, "hits", (int64_t)grade->samples[i].hits);
	}
}

static void put_machine(struct json_object *root, const struct doctor *doctor)
{
	const struct table_meta *meta = &doctor->description->meta;
	struct json_object *cores;

	json_add_text(root, "taskpmu_version", TASKPMU_VERSION);
	json_add_text(root, "module_version", doctor->module ? doctor->module->version : NULL);
	json_add_text(root, "kernel", meta->kernel);
	json_add_text(root, "arch", meta->arch);
	json_add_text(root, "cpu_model", meta->cpu_model);
	json_add_text(root, "microcode", meta->microcode);
	json_add_text(root, "governor", meta->governor);
	json_add_text(root, "smt", meta->smt);
	cores = json_add_array(root, "cores");
	for_each_core(core, doctor->machine) {
		struct json_object *object = json_append_object(cores);

		json_add_text(object, "pmu", core->pmu);
		json_add_text(object, "cpus", core->cpus);
		json_add_text(object, "cpuid", core->cpuid);
		json_add_text(object, "model", core->model);
	}
}

static void put_event(struct json_object *object, const struct graded_event *graded)
{
	const struct taskpmu_event_encoding *encoding = taskpmu_core_encoding(graded->core,
									      &graded->event);

	json_add_text(object, "name", graded->event.name);
	json_add_text(object, "column", graded->event.column);
	json_add_text(object, "pmu", graded->core->pmu);
	json_add_int(object, "type", encoding->type);
	json_add_hex(object, "config", encoding->config);
	put_grade(object, &graded->grade);
}

/* It has more than the findings, and they are nested. */
static void print_json(FILE *stream, const struct doctor *doctor)
{
	struct json_object *root = json_new_object(), *array;

	json_add_int(root, "doctor_version", REPORT_VERSION);
	json_add_text(root, "verdict", verdict_of(doctor));
	put_machine(root, doctor);
	json_add_real(root, "bare_switch_ns", doctor->bare_switch_ns);
	json_add_real(root, "added_switch_ns", doctor->added_switch_ns);
	array = json_add_array(root, "checks");
	for (size_t i = 0; i < doctor->nr_checks; i++) {
		const struct check *check = &doctor->checks[i];
		struct json_object *object = json_append_object(array);

		json_add_text(object, "name", check->name);
		json_add_text(object, "status", status_names[check->status]);
		json_add_text(object, "detail", check->detail);
		json_add_text(object, "fix", check->fix);
		if (check->grade.nr_samples)
			put_grade(object, &check->grade);
	}
	array = json_add_array(root, "events");
	for (size_t i = 0; i < doctor->nr_events; i++)
		put_event(json_append_object(array), &doctor->events[i]);
	json_print(stream, root);
	json_object_put(root);
}

void doctor_print(struct output *output, const struct doctor *doctor)
{
	if (output->format == &json_format)
		print_json(output->stream, doctor);
	else
		print_findings(output, doctor);
}
