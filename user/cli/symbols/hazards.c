// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <string.h>

#include "symbols/hazards.h"

/* Each list is of globs, for names without their leading underscores. */

/* These are jumped to, or have a convention of their own. */
static const char *const never_called =
	"*.cold *.cold.* x86_indirect_thunk* x86_return_thunk llvm_retpoline* OUTLINED_FUNCTION_* "
	"dl_runtime_* restore_rt start_context";

static const char *const use_return_address =
	"setjmp sigsetjmp longjmp siglongjmp longjmp_chk vfork clone clone3 "
	"getcontext setcontext swapcontext *_fcontext morestack* "
	"dlopen dlmopen dlsym dlvsym dl_iterate_phdr backtrace mcount fentry__ Unwind_* unw_*";

static const char *const harmless =
	"malloc calloc realloc free aligned_alloc posix_memalign ZdlPv* ZdaPv* munmap "
	"memcpy memmove memset memcmp memchr mem*_chk bcmp strlen strnlen strcmp strncmp strcpy "
	"strncpy strcat strchr strrchr strstr strdup pthread_mutex_lock pthread_mutex_unlock "
	"sqrt sqrtf exp expf log logf pow powf sin sinf cos cosf tan tanf atan2 atan2f fmod fmodf";

/* By its exact symbol, each of these shows that stacks may be walked or switched. */
static const char *const walkers[] = {
	"__cxa_throw",	"__gxx_personality_v0", "backtrace",   "rust_eh_personality",
	"pthread_exit", "pthread_cancel",	"makecontext", "make_fcontext",
	"__morestack",	"caml_call_gc",		"hs_init",     "unw_backtrace",
	NULL,
};

/* A statically linked C library has these even if nothing calls them. */
static const char *const dynamic_walkers[] = { "_Unwind_RaiseException", "_Unwind_Backtrace",
					       "dlopen", "dlmopen", NULL };

/* A library's functions also run in the programs that these start. */
static const char *const starters[] = { "execve", "execv",	 "execvp",	 "execl",
					"execlp", "execle",	 "execvpe",	 "system",
					"popen",  "posix_spawn", "posix_spawnp", NULL };

static bool is_listed(const char *list, const char *symbol)
{
	g_auto(GStrv) globs = g_strsplit(list, " ", 0);

	for (char **glob = globs; symbol && *glob; glob++) {
		if (!fnmatch(*glob, symbol + strspn(symbol, "_"), 0))
			return true;
	}
	return false;
}

static bool has_listed_name(const char *list, struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = binary_symbol_at(binary, address);

	while (symbol && !is_listed(list, symbol->name))
		symbol = symbol->alias;
	return symbol;
}

bool hazards_is_go(const struct binary *binary)
{
	return binary_has_section(binary, ".go.buildinfo") ||
	       binary_has_section(binary, ".note.go.buildid") ||
	       binary_has_section(binary, ".gopclntab");
}

static bool is_local_label(const struct symbol *symbol)
{
	return symbol && symbol->type == SYMBOL_LABEL && symbol->is_local &&
	       (!symbol->alias || is_local_label(symbol->alias));
}

const char *hazards_of_entry(struct binary *binary, uint64_t address)
{
	if (!binary_offset(binary, address, &(uint64_t){ 0 }))
		return "its code is not in the file";
	if (is_local_label(binary_symbol_at(binary, address)))
		return "it is a label, which no .type or .globl declares to be a function";
	if ((address == binary->entry && !binary->soname) ||
	    has_listed_name(never_called, binary, address) || !binary_follows_call(binary, address))
		return "it is not entered by a call";
	return NULL;
}

bool hazards_in_function(struct binary *binary, uint64_t address)
{
	return has_listed_name(use_return_address, binary, address);
}

bool hazards_in_callee(const char *symbol)
{
	return is_listed(use_return_address, symbol);
}

bool hazards_is_harmless(const char *symbol)
{
	return is_listed(harmless, symbol);
}

static bool uses_any(struct binary *binary, const char *const *names)
{
	while (*names && !binary_uses(binary, *names))
		names++;
	return *names;
}

static bool in_file(struct binary *binary, bool follows_exec)
{
	return hazards_is_go(binary) || uses_any(binary, walkers) ||
	       ((binary->interpreter || binary->soname) && uses_any(binary, dynamic_walkers)) ||
	       (follows_exec && uses_any(binary, starters));
}

bool hazards_in_process(struct programs *programs, struct binary *binary)
{
	const GPtrArray *libraries = programs_libraries(programs);
	bool is_program = g_ptr_array_find(programs->list, binary, NULL) && !binary->soname;
	bool found = in_file(binary, !is_program) || (!is_program && !programs->list->len);

	if (is_program && !binary->interpreter)
		return found;
	for (size_t i = 0; !found && !is_program && i < programs->list->len; i++)
		found = in_file(programs->list->pdata[i], true);
	for (size_t i = 0; !found && i < libraries->len; i++)
		found = in_file(libraries->pdata[i], !is_program);
	return found;
}
