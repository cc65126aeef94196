// SPDX-License-Identifier: GPL-2.0-only
/* Valid as C and as C++. Prints the name that the module has for this thread. */
#include <stdio.h>
#include <taskpmu/region.h>
#include <taskpmu/taskpmu.h>
#include <unistd.h>

int main(void)
{
	struct taskpmu *handle = taskpmu_new();
	struct taskpmu_row *row;

	if (!handle)
		return 1;
	if (taskpmu_start(handle, NULL, 0, NULL, 0, 0) || taskpmu_get(handle, getpid(), &row)) {
		fprintf(stderr, "%s\n", taskpmu_error(handle));
		return 1;
	}
	printf("%s %s\n", row->name, row->own.time_ns ? "ran" : "never ran");
	taskpmu_row_free(row);
	taskpmu_free(handle);
	return 0;
}
