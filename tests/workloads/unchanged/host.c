// SPDX-License-Identifier: GPL-2.0-only
/* unchanged-host: loads libunchanged.so twice, and calls its function five times in each. */
#include <dlfcn.h>

/* It ends in a jump to dlopen(), which finds the library by its caller's run path. */
static __attribute__((noipa)) void *load(const char *name)
{
	return dlopen(name, RTLD_NOW);
}

int main(void)
{
	for (int round = 0; round < 2; round++) {
		void *library = load("libunchanged.so");
		void (*work)(void) = library ? dlsym(library, "plugin_work") : 0;

		if (!work)
			return 1;
		for (int i = 0; i < 5; i++)
			work();
		dlclose(library);
	}
	return 0;
}
