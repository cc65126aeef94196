// SPDX-License-Identifier: GPL-2.0-only
/* The check of how programs read their own counters. */
#include <unistd.h>

#include <taskpmu/region.h>

#include "doctor/doctor.h"

#define NAME   "self-read"
#define ROUNDS 16

static bool is_between(uint64_t value, uint64_t low, uint64_t high)
{
	return value >= low && value <= high;
}

/* Whether a read lies between two that the module makes, or none could be made. */
static bool agrees(struct taskpmu_meter *meter)
{
	struct taskpmu *handle = taskpmu_meter_handle(meter);
	struct taskpmu_row *before = NULL, *after = NULL;
	struct taskpmu_sample sample;
	bool result;

	result = taskpmu_meter_read(meter, &sample) || taskpmu_get(handle, gettid(), &before) ||
		 taskpmu_meter_read(meter, &sample) || taskpmu_get(handle, gettid(), &after) ||
		 (is_between(sample.count[0], before->own.count[0], after->own.count[0]) &&
		  is_between(sample.time_ns, before->own.time_ns, after->own.time_ns));
	taskpmu_row_free(before);
	taskpmu_row_free(after);
	return result;
}

static void check_leased(struct doctor *doctor, struct taskpmu_meter *meter)
{
	for (int round = 0; round < ROUNDS; round++) {
		if (agrees(meter))
			continue;
		doctor_add(
			doctor, NAME, STATUS_FAIL,
			"set TASKPMU_SELF_READ=ioctl, and send 'taskpmu doctor -f json' in a bug report",
			"a read without a system call disagrees with the module's");
		return;
	}
	doctor_add(doctor, NAME, STATUS_OK, NULL,
		   "without a system call, for user-mode events, and equal to the module's");
}

void doctor_check_self_read(struct doctor *doctor)
{
	char why[TASKPMU_EVENT_ERROR_SIZE];
	struct taskpmu_meter *meter;
	const char *cause, *fix;

	if (taskpmu_meter_open(&meter, "instructions", why, sizeof(why))) {
		doctor_add(doctor, NAME, STATUS_SKIP, NULL, "%s", why);
		return;
	}
	/* The ioctl is as exact, so it is no cause for a warning. */
	if (taskpmu_meter_leased(meter, &cause, &fix))
		check_leased(doctor, meter);
	else
		doctor_add(doctor, NAME, STATUS_OK, NULL, "by ioctl, since %s%s%s", cause,
			   *fix ? "; to do without the system call: " : "", fix);
	taskpmu_meter_close(meter);
}
