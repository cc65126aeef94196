// SPDX-License-Identifier: LGPL-2.1-or-later
/* Why the kernel could not load the module for us. It gives no reason itself. */
#include <errno.h>
#include <sys/utsname.h>

#include "client.h"
#include "sysfile.h"

#define LOCKDOWN "/sys/kernel/security/lockdown"

static bool needs_signature(void)
{
	return sysfile_has("[integrity]", LOCKDOWN) || sysfile_has("[confidentiality]", LOCKDOWN) ||
	       sysfile_has("Y", "/sys/module/module/parameters/sig_enforce");
}

int client_explain_absence(struct taskpmu *handle)
{
	struct utsname system;

	uname(&system);
	if (!sysfile_has("taskpmu.ko", "/lib/modules/%s/modules.dep", system.release))
		return client_fail(
			handle, -ENODEV,
			"install taskpmu-dkms and this kernel's headers, or run 'make && sudo make install' in the source; a container needs the module on its host",
			"the taskpmu module is not loaded, and not installed for kernel %s",
			system.release);
	if (sysfile_has("1", "/proc/sys/kernel/modules_disabled"))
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
