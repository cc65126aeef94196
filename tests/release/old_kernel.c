// SPDX-License-Identifier: GPL-2.0-only
/* For LD_PRELOAD: uname() names the kernel on which the stored calibration was made. */
#include <sys/utsname.h>

int uname(struct utsname *system)
{
	*system = (struct utsname){
		.sysname = "Linux",
		.release = "6.1.0-59-arm64",
		.version = "#1 SMP Debian 6.1.195-1 (2026-12-16)",
		.machine = "aarch64",
	};
	return 0;
}
