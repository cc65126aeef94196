// SPDX-License-Identifier: LGPL-2.1-or-later
/* Why the kernel could not load the module for us. It gives no reason itself. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "client.h"

static bool file_mentions(const char *path, const char *word)
{
	FILE *file = fopen(path, "re");
	bool found = false;
	char *line = NULL;
	size_t size;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0)
		found = strstr(line, word);
	free(line);
	fclose(file);
	return found;
}

static bool is_installed(const char *release)
{
	char path[128];

	snprintf(path, sizeof(path), "/lib/modules/%s/modules.dep", release);
	return file_mentions(path, "taskpmu.ko");
}

static bool needs_signature(void)
{
	const char *lockdown = "/sys/kernel/security/lockdown";

	return file_mentions(lockdown, "[integrity]") ||
	       file_mentions(lockdown, "[confidentiality]") ||
	       file_mentions("/sys/module/module/parameters/sig_enforce", "Y");
}

int client_explain_absence(struct taskpmu *handle)
{
	struct utsname system;

	uname(&system);
	if (!is_installed(system.release))
		return client_fail(
			handle, -ENODEV,
			"install taskpmu-dkms and this kernel's headers, or run 'make && sudo make install' in the source; a container needs the module on its host",
			"the taskpmu module is not loaded, and not installed for kernel %s",
			system.release);
	if (file_mentions("/proc/sys/kernel/modules_disabled", "1"))
		return client_fail(
			handle, -ENODEV,
			"name taskpmu in /etc/modules-load.d/taskpmu.conf and reboot",
			"the taskpmu module cannot be loaded: kernel.modules_disabled is set");
	if (needs_signature())
		return client_fail(
			handle, -ENODEV,
			"enrol the key that signed it (for DKMS: 'sudo mokutil --import /var/lib/dkms/mok.pub') and reboot",
			"the taskpmu module did not load: under Secure Boot or lockdown, this kernel takes only modules signed with a key that it trusts");
	return client_fail(handle, -ENODEV,
			   "run 'sudo modprobe taskpmu'; if it fails, dmesg says why",
			   "the taskpmu module is installed, but did not load");
}
