// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/symbols.h"

struct file {
	Dwfl *session;
	Dwfl_Module *module;	     /* NULL if it cannot be read */
	GHashTable *symbols, *names; /* by address: as the file has them, and as we gave them */
};

struct symbols {
	struct table *table;
	GHashTable *files; /* by inode, time and path */
	GHashTable *taken; /* the names that we gave */
};

static void free_file(void *data)
{
	struct file *file = data;

	dwfl_end(file->session);
	g_hash_table_unref(file->symbols);
	g_hash_table_unref(file->names);
	g_free(file);
}

struct symbols *symbols_new(struct table *table)
{
	struct symbols *symbols = g_new(struct symbols, 1);

	symbols->table = table;
	symbols->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
	symbols->taken = g_hash_table_new(g_str_hash, g_str_equal);
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	g_hash_table_unref(symbols->files);
	g_hash_table_unref(symbols->taken);
	g_free(symbols);
}

static bool is_same_file(const struct stat *file, const struct taskpmu_region *function)
{
	return S_ISREG(file->st_mode) && file->st_ino == function->inode &&
	       file->st_mtim.tv_sec * 1000000000ULL + file->st_mtim.tv_nsec == function->mtime_ns;
}

/* A program that was rebuilt meanwhile would give wrong names. */
static int open_unchanged(const struct taskpmu_region *function)
{
	struct stat file;

	if (stat(function->name, &file) || !is_same_file(&file, function))
		return -1;
	return open(function->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* libdw's own search by address is linear, so a large program needs an index. */
static void index_symbols(struct file *file)
{
	for (int i = 1, count = dwfl_module_getsymtab(file->module); i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL,
							   NULL, NULL);

		if (name && *name && address && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			g_hash_table_insert(file->symbols, GSIZE_TO_POINTER(address), (char *)name);
	}
}

static struct file *read_file(const struct taskpmu_region *function)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct file *file = g_new0(struct file, 1);
	int fd = open_unchanged(function);

	file->symbols = g_hash_table_new(NULL, NULL);
	file->names = g_hash_table_new(NULL, NULL);
	if (fd < 0)
		return file;
	file->session = xcheck(dwfl_begin(&callbacks));
	file->module = dwfl_report_elf(file->session, function->name, function->name, fd, 0, true);
	dwfl_report_end(file->session, NULL, NULL);
	if (file->module)
		index_symbols(file);
	else
		close(fd);
	return file;
}

/* A machine that runs C++ has its library, so we need not depend on it. */
static char *readable(const char *name)
{
	static char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
	static bool sought;
	char *result;

	if (!g_str_has_prefix(name, "_Z"))
		return g_strdup(name);
	if (!sought) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
		sought = true;
	}
	result = demangle ? demangle(name, NULL, NULL, &(int){ 0 }) : NULL;
	return result ? result : g_strdup(name);
}

static const char *make_name(struct symbols *symbols, const struct file *file,
			     const struct taskpmu_region *function)
{
	const char *symbol = g_hash_table_lookup(file->symbols,
						 GSIZE_TO_POINTER(function->address));
	g_autofree char *place = g_strdup_printf("%s+0x%" PRIx64, basename(function->name),
						 function->address);
	g_autofree char *name = symbol ? readable(symbol) : g_strdup(place);

	if (!symbol)
		table_note(
			symbols->table,
			file->module ?
				"functions of '%s' have no symbols: build it without stripping" :
				"functions of '%s' have no names: it is unreadable or has changed",
			function->name);
	while (g_hash_table_contains(symbols->taken, name))
		list_append(&name, " ", "(%s)", place);
	return table_intern(symbols->table, name);
}

const char *symbols_name(struct symbols *symbols, const struct taskpmu_region *function)
{
	g_autofree char *key = g_strdup_printf("%" PRIu64 " %" PRIu64 " %s", function->inode,
					       function->mtime_ns, function->name);
	struct file *file = g_hash_table_lookup(symbols->files, key);
	char *name;

	if (!file) {
		file = read_file(function);
		g_hash_table_insert(symbols->files, g_steal_pointer(&key), file);
	}
	name = g_hash_table_lookup(file->names, GSIZE_TO_POINTER(function->address));
	if (!name) {
		name = (char *)make_name(symbols, file, function);
		g_hash_table_insert(file->names, GSIZE_TO_POINTER(function->address), name);
		g_hash_table_add(symbols->taken, name);
	}
	return name;
}
