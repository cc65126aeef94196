// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "symbols/hazards.h"
#include "symbols/lookup.h"
#include "symbols/name.h"
#include "symbols/suggest.h"

#define NAMES_SHOWN 3

#define note(lookup, ...) g_ptr_array_add((lookup)->notes, g_strdup_printf(__VA_ARGS__))
#define fail(lookup, advice, ...) \
	((lookup)->fix = g_strdup(advice), (lookup)->error = g_strdup_printf(__VA_ARGS__))

/* The first few of some names. */
struct names {
	char *text;
	size_t count;
};

struct match {
	struct binary *binary;
	const struct symbol *symbol;
};

/* What a name finds in some files: only the matches of the best kind. */
struct finding {
	enum name_match kind;
	GArray *matches;
	struct names inlined;
	size_t inlined_places;
};

static void add_name(struct names *names, const char *name)
{
	if (names->count++ < NAMES_SHOWN)
		list_append(&names->text, ", ", "'%s'", name);
	else if (names->count == NAMES_SHOWN + 1)
		list_append(&names->text, " ", "and others");
}

static bool is_among_best(struct finding *finding, enum name_match kind)
{
	if (kind > finding->kind) {
		finding->kind = kind;
		g_array_set_size(finding->matches, 0);
	}
	return kind && kind == finding->kind;
}

static void find_symbols(struct finding *finding, struct binary *binary, const char *name)
{
	const GArray *symbols = binary_symbols(binary);

	for (size_t i = 0; i < symbols->len; i++) {
		struct match match = { binary, &g_array_index(symbols, struct symbol, i) };
		enum name_match kind = name_match(name, match.symbol->name);

		if ((match.symbol->type != SYMBOL_LABEL || kind == NAME_WHOLE) &&
		    is_among_best(finding, kind))
			g_array_append_val(finding->matches, match);
	}
}

static void find_inlined(struct finding *finding, struct binary *binary, const char *name)
{
	GHashTable *inlined = binary_inlined(binary);
	g_autoptr(GList)
		symbols = g_list_sort(g_hash_table_get_keys(inlined), (GCompareFunc)strcmp);

	for (const GList *each = symbols; each; each = each->next) {
		g_autofree char *readable = NULL;

		if (name_match(name, each->data) < MAX(finding->kind, NAME_GLOB_TAIL))
			continue;
		/* A header may wrap a library's function in an inline one of the same name. */
		if (!finding->matches->len && binary_uses(binary, each->data))
			continue;
		readable = name_readable(each->data);
		add_name(&finding->inlined, readable);
		finding->inlined_places +=
			GPOINTER_TO_SIZE(g_hash_table_lookup(inlined, each->data));
	}
}

static bool has_match_in(const struct finding *finding, const struct binary *binary)
{
	for (size_t i = 0; i < finding->matches->len; i++) {
		if (g_array_index(finding->matches, struct match, i).binary == binary)
			return true;
	}
	return false;
}

/* The dynamic linker, for one, has private copies of what the C library exports. */
static void prefer_exporters(struct finding *finding)
{
	g_autoptr(GPtrArray) exporters = g_ptr_array_new();
	const struct match *all = (struct match *)finding->matches->data;

	for (size_t i = 0; i < finding->matches->len; i++) {
		if (!all[i].symbol->is_local && !g_ptr_array_find(exporters, all[i].binary, NULL))
			g_ptr_array_add(exporters, all[i].binary);
	}
	for (size_t i = finding->matches->len; exporters->len && i--;) {
		if (all[i].binary->soname && !g_ptr_array_find(exporters, all[i].binary, NULL))
			g_array_remove_index_fast(finding->matches, i);
	}
}

static bool find(struct finding *finding, const GPtrArray *files, const char *name)
{
	for (size_t i = 0; i < files->len; i++)
		find_symbols(finding, files->pdata[i], name);
	prefer_exporters(finding);
	for (size_t i = 0; i < files->len; i++) {
		if (!finding->matches->len || has_match_in(finding, files->pdata[i]))
			find_inlined(finding, files->pdata[i], name);
	}
	return finding->matches->len || finding->inlined.count;
}

/* What an indirect function chooses on this CPU, if we have its library loaded ourselves; or 0. */
static uint64_t find_choice(const struct match *match)
{
	void *library = dlopen(match->binary->path, RTLD_LAZY | RTLD_NOLOAD);
	void *code = library ? dlsym(library, match->symbol->name) : NULL;
	struct link_map *own, *holder;
	uint64_t address = 0;

	if (code && !dlinfo(library, RTLD_DI_LINKMAP, &own) &&
	    dladdr1(code, &(Dl_info){}, (void **)&holder, RTLD_DL_LINKMAP) && holder == own &&
	    binary_is_at(match->binary, own->l_name))
		address = (uintptr_t)code - own->l_addr;
	if (library)
		dlclose(library);
	return address;
}

/* GCC names the versions that it makes for several CPUs NAME.avx2 and so on. */
static bool has_versions(const struct finding *finding, const struct match *chooser)
{
	g_autofree char *prefix = g_strconcat(chooser->symbol->name, ".", NULL);

	for (size_t i = 0; i < finding->matches->len; i++) {
		if (g_str_has_prefix(g_array_index(finding->matches, struct match, i).symbol->name,
				     prefix))
			return true;
	}
	return false;
}

/* Of aliases, the name that programs call. */
static int by_place_and_merit(const void *left, const void *right)
{
	const struct match *a = left, *b = right;

	return strcmp(a->binary->path, b->binary->path)				 ?:
		       COMPARE(a->symbol->address, b->symbol->address)		 ?:
		       COMPARE(a->symbol->is_local, b->symbol->is_local)	 ?:
		       COMPARE(strlen(a->symbol->name), strlen(b->symbol->name)) ?:
		       strcmp(a->symbol->name, b->symbol->name);
}

/* A linker may fold functions that have the same code. */
static void note_aliases(struct lookup *lookup, const struct lookup_function *function)
{
	const struct symbol *alias = binary_symbol_at(function->binary, function->address);
	g_autofree char *bare = name_qualified(function->name);
	struct names others = {};

	for (; alias; alias = alias->alias) {
		g_autofree char *name = name_readable(alias->name);

		if (alias->type == SYMBOL_FUNCTION && !strstr(name, bare) &&
		    strcmp(name, function->name) && *name != '_')
			add_name(&others, name);
	}
	if (others.count)
		note(lookup, "'%s' shares its code with %s, whose calls are counted too",
		     function->name, others.text);
	g_free(others.text);
}

static bool repeats_last(const struct lookup *lookup, const struct lookup_function *function)
{
	size_t count = lookup->functions->len;

	return count && lookup_function(lookup, count - 1)->binary == function->binary &&
	       lookup_function(lookup, count - 1)->address == function->address;
}

/* Returns why it cannot be counted, or NULL. */
static const char *add_match(struct lookup *lookup, const struct finding *finding,
			     const struct match *match)
{
	struct lookup_function function = { match->binary, match->symbol->address };
	const char *hazard;

	if (match->symbol->type == SYMBOL_INDIRECT) {
		function.address = find_choice(match);
		if (!function.address && has_versions(finding, match))
			return NULL;
		if (!function.address)
			return "it is an IFUNC, which only chooses another function at run time";
	}
	hazard = hazards_of_entry(function.binary, function.address);
	if (hazard || repeats_last(lookup, &function))
		return hazard;
	function.name = name_readable(match->symbol->name);
	g_array_append_val(lookup->functions, function);
	if (match->symbol->type == SYMBOL_INDIRECT && !lookup->is_glob)
		note(lookup, "'%s' is counted in the version for this CPU, which others may share",
		     function.name);
	else if (!lookup->is_glob)
		note_aliases(lookup, &function);
	return NULL;
}

static void add_matches(struct lookup *lookup, struct finding *finding)
{
	g_autofree char *first = NULL;
	struct names refused = {};

	g_array_sort(finding->matches, by_place_and_merit);
	for (size_t i = 0; i < finding->matches->len; i++) {
		const struct match *match = &g_array_index(finding->matches, struct match, i);
		const char *hazard = add_match(lookup, finding, match);
		g_autofree char *name = hazard ? name_readable(match->symbol->name) : NULL;

		if (hazard && !first)
			first = g_strdup_printf("cannot count '%s' in %s: %s", name,
						match->binary->path, hazard);
		if (hazard)
			add_name(&refused, name);
	}
	if (!lookup->functions->len)
		fail(lookup, "name a function that leads to it, or one that it calls", "%s", first);
	else if (refused.count == 1)
		note(lookup, "%s", first);
	else if (refused.count)
		note(lookup, "%s are left out, being no functions that a call enters",
		     refused.text);
	g_free(refused.text);
}

/* A stripped one has no symbols to match. */
static bool refuse_files(struct lookup *lookup, const GPtrArray *files,
			 const struct finding *finding, const struct binary *command)
{
	for (size_t i = 0; i < files->len && !lookup->error; i++) {
		const struct binary *binary = files->pdata[i];
		bool is_alone = (command && binary == command) || files->len == 1;

		if (!(finding->kind ? has_match_in(finding, binary) : is_alone))
			continue;
		if (!binary->is_native)
			fail(lookup, "count a 64-bit program for this machine's CPU",
			     "%s is for another architecture", binary->path);
		else if (hazards_is_go(binary))
			fail(lookup, "count the whole program, or its threads with --by thread",
			     "%s is written in Go, whose functions probes cannot follow: its stacks move, and change threads",
			     binary->path);
	}
	return lookup->error;
}

static void refuse_unknown(struct lookup *lookup, const GPtrArray *files,
			   const GPtrArray *libraries, const char *name)
{
	struct binary *first = files->len ? files->pdata[0] : NULL;
	g_autofree char *near = suggest_names(files, libraries, name);
	struct names paths = {};

	for (size_t i = 0; i < files->len; i++)
		add_name(&paths, ((struct binary *)files->pdata[i])->path);
	lookup->error = g_strdup_printf("no function %s '%s' in %s%s",
					strpbrk(name, "*?[") ? "matches" : "is called", name,
					paths.text ?: "the command",
					libraries && libraries->len ? " or the libraries" : "");
	if (near)
		list_append(&lookup->error, "; ", "near names: %s", near);
	if (files->len == 1 && binary_is_stripped(first))
		list_append(&lookup->fix, "; ",
			    "that file is stripped, so install its debug symbols");
	else if (files->len == 1 && !binary_has_debug_info(first))
		list_append(&lookup->fix, "; ",
			    "it may have been inlined, which a build with -g would tell");
	if (libraries)
		list_append(&lookup->fix, "; ",
			    "write NAME@FILE for a library or program that is loaded later");
	g_free(paths.text);
}

static void conclude(struct lookup *lookup, struct finding *finding)
{
	size_t places = finding->inlined_places;
	const char *verb = finding->inlined.count == 1 ? "was" : "were";

	lookup->is_glob = finding->kind <= NAME_GLOB;
	if (!finding->matches->len) {
		fail(lookup, "name a caller, or build it with __attribute__((noinline))",
		     "%s %s inlined everywhere (%zu place%s), so there is no call to count",
		     finding->inlined.text, verb, places, places == 1 ? "" : "s");
		return;
	}
	add_matches(lookup, finding);
	if (places)
		note(lookup, "%s %s inlined in %zu place%s, where the work counts as the caller's",
		     finding->inlined.text, verb, places, places == 1 ? "" : "s");
}

static void search(struct lookup *lookup, const GPtrArray *files, struct programs *programs,
		   const char *name)
{
	g_autoptr(GArray) matches = g_array_new(false, false, sizeof(struct match));
	struct finding finding = { .matches = matches };
	const GPtrArray *libraries = NULL;
	bool found = find(&finding, files, name);

	if (!found && programs) {
		libraries = programs_libraries(programs);
		found = find(&finding, libraries, name);
	}
	if (!refuse_files(lookup, found && libraries ? libraries : files, &finding,
			  programs ? programs->command : NULL)) {
		if (found)
			conclude(lookup, &finding);
		else
			refuse_unknown(lookup, files, libraries, name);
	}
	g_free(finding.inlined.text);
}

/* The system's folders may have the same library for other architectures. */
static void drop_foreign(GPtrArray *files)
{
	for (size_t i = files->len; i-- && files->len > 1;) {
		if (!((struct binary *)files->pdata[i])->is_native)
			g_ptr_array_remove_index(files, i);
	}
}

struct lookup *lookup_new(struct programs *programs, const char *word)
{
	struct lookup *lookup = g_new0(struct lookup, 1);
	const char *library = strchr(word, '@');
	g_autofree char *name = g_strndup(word, strcspn(word, "@"));
	g_autoptr(GPtrArray) files = library ? programs_find(programs, ++library) : NULL;

	lookup->functions = g_array_new(false, false, sizeof(struct lookup_function));
	lookup->notes = g_ptr_array_new_with_free_func(g_free);
	if (!files) {
		search(lookup, programs->list, programs, name);
	} else if (files->len) {
		drop_foreign(files);
		search(lookup, files, NULL, name);
	} else {
		fail(lookup,
		     "give the path of an ELF file that you may read, as in NAME@./libfoo.so",
		     "found no library or program '%s'", library);
	}
	return lookup;
}

void lookup_free(struct lookup *lookup)
{
	for (size_t i = 0; i < lookup->functions->len; i++)
		g_free(lookup_function(lookup, i)->name);
	g_array_unref(lookup->functions);
	g_ptr_array_unref(lookup->notes);
	g_free(lookup->error);
	g_free(lookup->fix);
	g_free(lookup);
}
