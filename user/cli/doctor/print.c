// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "doctor/doctor.h"
#include "output/describe.h"

#define REPORT_VERSION 1

static const char *const status_names[] = { "ok", "warn", "fail", "skip" };

static const char *verdict_of(const struct doctor *doctor)
{
	if (doctor_count(doctor, STATUS_FAIL))
		return "fail";
	return doctor->proven ? "pass" : "untested";
}

static void print_line(const char *status, const char *name, const char *lead, const char *text)
{
	char *shown = text_display(text, 0);

	printf("  %-4s  %-10s  %s%s\n", status, name, lead, shown);
	free(shown);
}

static void print_checks(const struct doctor *doctor)
{
	const char *last_fix = "";

	for (size_t i = 0; i < doctor->nr_checks; i++) {
		const struct check *check = &doctor->checks[i];

		if (!i || i == doctor->nr_setup_checks)
			puts(i ? "\nCounting" : "Setup");
		print_line(check->status == STATUS_FAIL ? "FAIL" : status_names[check->status],
			   check->name, "", check->detail);
		if (check->fix && strcmp(check->fix, last_fix) != 0) {
			print_line("", "", "fix: ", check->fix);
			last_fix = check->fix;
		}
	}
}

static void print_grades(const struct doctor *doctor, const struct taskpmu_core *core)
{
	int names = 0, grades = 0;
	bool first = true;

	for (size_t i = 0; i < doctor->nr_events; i++) {
		names = MAX(names, (int)strlen(doctor->events[i].event.column));
		grades = MAX(grades, (int)strlen(grade_names[doctor->events[i].grade.kind]));
	}
	for (size_t i = 0; i < doctor->nr_events; i++) {
		const struct graded_event *graded = &doctor->events[i];
		char *name, *evidence;

		if (graded->core != core)
			continue;
		if (first)
			printf("\nEvents on %s\n", core->pmu);
		first = false;
		name = text_display(graded->event.column, 0);
		evidence = grade_text(&graded->grade);
		printf("  %-*s  %-*s  %s\n", names, name, grades, grade_names[graded->grade.kind],
		       evidence);
		free(evidence);
		free(name);
	}
}

void doctor_print_text(const struct doctor *doctor)
{
	size_t failures = doctor_count(doctor, STATUS_FAIL);
	size_t warnings = doctor_count(doctor, STATUS_WARN);
	const struct taskpmu_core *core;

	print_checks(doctor);
	for (size_t i = 0; (core = taskpmu_machine_core(doctor->machine, i)); i++)
		print_grades(doctor, core);

	if (failures)
		printf("\nFailed: %zu check%s.\n", failures, failures == 1 ? "" : "s");
	else if (!doctor->proven)
		puts("\nNothing failed, but no event could be tested on a loop of known length.");
	else if (warnings)
		printf("\nPassed, with %zu warning%s.\n", warnings, warnings == 1 ? "" : "s");
	else
		puts("\nPassed.");
}

static void put_integer(struct json_object *object, const char *key, int64_t value)
{
	json_object_object_add(object, key, xcheck(json_object_new_int64(value)));
}

static void put_real(struct json_object *object, const char *key, double value)
{
	char text[NUMBER_SIZE];

	snprintf(text, sizeof(text), "%.9g", value);
	json_object_object_add(object, key,
			       isnan(value) ? NULL : xcheck(json_object_new_double_s(value, text)));
}

static void put_grade(struct json_object *object, const struct grade *grade)
{
	struct json_object *runs;

	describe_add_text(object, "grade", grade_names[grade->kind]);
	put_real(object, "expected_per_iteration",
		 grade->expected == RATE_UNKNOWN ? NAN : (double)grade->expected);
	put_real(object, "per_iteration", grade->rate);
	put_integer(object, "per_hit", grade->per_hit);
	put_real(object, "worst_error", grade->worst);
	runs = describe_add_array(object, "runs");
	for (size_t i = 0; i < grade->nr_samples; i++) {
		struct json_object *run = describe_append_object(runs);

		put_integer(run, "iterations", (int64_t)grade->samples[i].iterations);
		put_integer(run, "count", grade->samples[i].count);
		put_integer(run, "hits", (int64_t)grade->samples[i].hits);
	}
}

static void put_machine(struct json_object *root, const struct doctor *doctor)
{
	const struct table_meta *meta = &doctor->description->meta;
	const struct taskpmu_core *core;
	struct json_object *cores;

	describe_add_text(root, "taskpmu_version", TASKPMU_VERSION);
	describe_add_text(root, "module_version", doctor->module ? doctor->module->version : NULL);
	describe_add_text(root, "kernel", meta->kernel);
	describe_add_text(root, "arch", meta->arch);
	describe_add_text(root, "cpu_model", meta->cpu_model);
	describe_add_text(root, "microcode", meta->microcode);
	describe_add_text(root, "governor", meta->governor);
	describe_add_text(root, "smt", meta->smt);
	cores = describe_add_array(root, "cores");
	for (size_t i = 0; (core = taskpmu_machine_core(doctor->machine, i)); i++) {
		struct json_object *object = describe_append_object(cores);

		describe_add_text(object, "pmu", core->pmu);
		describe_add_text(object, "cpus", core->cpus);
		describe_add_text(object, "cpuid", core->cpuid);
		describe_add_text(object, "model", core->model);
	}
}

static void put_event(struct json_object *object, const struct graded_event *graded)
{
	const struct taskpmu_event_encoding *encoding = taskpmu_core_encoding(graded->core,
									      &graded->event);
	char config[NUMBER_SIZE];

	snprintf(config, sizeof(config), "0x%" PRIx64, encoding->config);
	describe_add_text(object, "name", graded->event.name);
	describe_add_text(object, "column", graded->event.column);
	describe_add_text(object, "pmu", graded->core->pmu);
	put_integer(object, "type", encoding->type);
	describe_add_text(object, "config", config);
	put_grade(object, &graded->grade);
}

void doctor_print_json(const struct doctor *doctor)
{
	struct json_object *root = xcheck(json_object_new_object()), *array;

	put_integer(root, "doctor_version", REPORT_VERSION);
	describe_add_text(root, "verdict", verdict_of(doctor));
	put_machine(root, doctor);
	put_real(root, "bare_switch_ns", doctor->bare_switch_ns);
	put_real(root, "added_switch_ns", doctor->added_switch_ns);
	array = describe_add_array(root, "checks");
	for (size_t i = 0; i < doctor->nr_checks; i++) {
		const struct check *check = &doctor->checks[i];
		struct json_object *object = describe_append_object(array);

		describe_add_text(object, "name", check->name);
		describe_add_text(object, "status", status_names[check->status]);
		describe_add_text(object, "detail", check->detail);
		describe_add_text(object, "fix", check->fix);
		if (check->grade.nr_samples)
			put_grade(object, &check->grade);
	}
	array = describe_add_array(root, "events");
	for (size_t i = 0; i < doctor->nr_events; i++)
		put_event(describe_append_object(array), &doctor->events[i]);
	puts(json_object_to_json_string_ext(root, DESCRIBE_FLAGS | JSON_C_TO_STRING_PRETTY));
	json_object_put(root);
}
