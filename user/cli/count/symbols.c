// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "count/symbols.h"

struct file {
	Dwfl *session;
	Dwfl_Module *module; /* NULL if it cannot be read */
	struct map symbols;  /* by address */
};

struct symbols {
	struct table *table;
	struct file *files;
	const char **names;
	size_t nr_files, file_capacity, nr_names, name_capacity;
	struct map file_index, name_index, taken;
	char *(*demangle)(const char *name, char *buffer, size_t *size, int *status);
	bool sought_demangler;
};

struct symbols *symbols_new(struct table *table)
{
	struct symbols *symbols = xcalloc(1, sizeof(*symbols));

	symbols->table = table;
	return symbols;
}

void symbols_free(struct symbols *symbols)
{
	size_t i;

	for (i = 0; i < symbols->nr_files; i++) {
		dwfl_end(symbols->files[i].session);
		map_free(&symbols->files[i].symbols);
	}
	map_free(&symbols->file_index);
	map_free(&symbols->name_index);
	map_free(&symbols->taken);
	free(symbols->files);
	free(symbols->names);
	free(symbols);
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
	int count = dwfl_module_getsymtab(file->module), i;
	GElf_Addr address;
	GElf_Sym symbol;
	const char *name;

	for (i = 1; i < count; i++) {
		name = dwfl_module_getsym_info(file->module, i, &symbol, &address, NULL, NULL,
					       NULL);
		if (name && *name && address && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			map_put(&file->symbols, address, i);
	}
}

static void read_file(struct file *file, const struct taskpmu_region *function)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	int fd = open_unchanged(function);

	*file = (struct file){};
	if (fd < 0)
		return;
	file->session = xcheck(dwfl_begin(&callbacks));
	file->module = dwfl_report_elf(file->session, function->name, function->name, fd, 0, true);
	dwfl_report_end(file->session, NULL, NULL);
	if (file->module)
		index_symbols(file);
	else
		close(fd);
}

static struct file *find_file(struct symbols *symbols, const struct taskpmu_region *function,
			      uint64_t key)
{
	size_t i = map_get(&symbols->file_index, key);

	if (i == MAP_NONE) {
		i = symbols->nr_files++;
		symbols->files = xgrow(symbols->files, &symbols->file_capacity, i,
				       sizeof(*symbols->files));
		read_file(&symbols->files[i], function);
		map_put(&symbols->file_index, key, i);
	}
	return &symbols->files[i];
}

/* A machine that runs C++ has its library, so we need not depend on it. */
static char *readable(struct symbols *symbols, const char *name)
{
	char *result = NULL;
	void *library;
	int status;

	if (strncmp(name, "_Z", 2))
		return g_strdup(name);
	if (!symbols->sought_demangler) {
		symbols->sought_demangler = true;
		library = dlopen("libstdc++.so.6", RTLD_LAZY);
		if (library)
			symbols->demangle = dlsym(library, "__cxa_demangle");
	}
	if (symbols->demangle)
		result = symbols->demangle(name, NULL, NULL, &status);
	return result ? result : g_strdup(name);
}

static char *look_up(struct symbols *symbols, const struct file *file,
		     const struct taskpmu_region *function)
{
	size_t i = map_get(&file->symbols, function->address);
	GElf_Addr address;
	GElf_Sym symbol;

	if (i != MAP_NONE)
		return readable(symbols, dwfl_module_getsym_info(file->module, i, &symbol, &address,
								 NULL, NULL, NULL));
	table_note(symbols->table,
		   file->module ?
			   "functions of '%s' have no symbols: build it without stripping" :
			   "functions of '%s' have no names: it is unreadable or has changed",
		   function->name);
	return NULL;
}

static char *make_name(struct symbols *symbols, const struct file *file,
		       const struct taskpmu_region *function)
{
	char *name = look_up(symbols, file, function), *longer;
	const char *base = basename(function->name);

	if (!name)
		name = g_strdup_printf("%s+0x%" PRIx64, base, function->address);
	while (map_get(&symbols->taken, hash_text(0, name)) != MAP_NONE) {
		longer = g_strdup_printf("%s (%s+0x%" PRIx64 ")", name, base, function->address);
		free(name);
		name = longer;
	}
	map_put(&symbols->taken, hash_text(0, name), 0);
	return name;
}

const char *symbols_name(struct symbols *symbols, const struct taskpmu_region *function)
{
	uint64_t file = hash_u64(hash_text(function->inode, function->name), function->mtime_ns);
	uint64_t key = hash_u64(file, function->address);
	size_t i = map_get(&symbols->name_index, key);
	char *name;

	if (i == MAP_NONE) {
		i = symbols->nr_names++;
		symbols->names = xgrow(symbols->names, &symbols->name_capacity, i,
				       sizeof(*symbols->names));
		name = make_name(symbols, find_file(symbols, function, file), function);
		symbols->names[i] = table_intern(symbols->table, name);
		free(name);
		map_put(&symbols->name_index, key, i);
	}
	return symbols->names[i];
}
