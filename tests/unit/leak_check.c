// SPDX-License-Identifier: GPL-2.0-only
/*
 * The harness ends each test with _exit(), which would skip LeakSanitizer.
 * The unit tests are linked with --wrap=_exit so that a leak fails its test.
 */
#include <sanitizer/lsan_interface.h>

void __real__exit(int status);

void __wrap__exit(int status)
{
	if (!status && __lsan_do_recoverable_leak_check())
		status = 1;
	__real__exit(status);
}
