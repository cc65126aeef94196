// SPDX-License-Identifier: GPL-2.0-only
#include "doctor/doctor.h"

struct check *doctor_add(struct doctor *doctor, const char *name, enum status status,
			 const char *fix, const char *fmt, ...)
{
	struct check *check;
	va_list args;

	doctor->checks = g_renew(struct check, doctor->checks, doctor->nr_checks + 1);
	check = &doctor->checks[doctor->nr_checks++];
	*check = (struct check){ .name = name, .status = status };
	va_start(args, fmt);
	check->detail = g_strdup_vprintf(fmt, args);
	va_end(args);
	if (status != STATUS_OK && fix && *fix)
		check->fix = g_strdup(fix);
	return check;
}

void doctor_add_error(struct doctor *doctor, const char *name, const struct taskpmu *handle)
{
	doctor_add(doctor, name, STATUS_FAIL, taskpmu_error_fix(handle), "%s",
		   taskpmu_error(handle));
}

size_t doctor_count(const struct doctor *doctor, enum status status)
{
	size_t count = 0;

	for (size_t i = 0; i < doctor->nr_checks; i++)
		count += doctor->checks[i].status == status;
	return count;
}

void doctor_free(struct doctor *doctor)
{
	for (size_t i = 0; i < doctor->nr_checks; i++) {
		g_free(doctor->checks[i].detail);
		g_free(doctor->checks[i].fix);
	}
	g_free(doctor->checks);
	g_free(doctor->events);
	held_free(doctor->held);
	taskpmu_free(doctor->handle);
	taskpmu_machine_close(doctor->machine);
	table_free(doctor->description);
}
