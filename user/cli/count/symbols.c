// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "count/symbols.h"
#include "symbols/binary.h"
#include "symbols/name.h"

struct file {
	struct binary *binary; /* NULL if it cannot be read */
	GHashTable *names;     /* by address, as we gave them */
};

struct symbols {
	struct table *table;
	GHashTable *files; /* by inode, time and path */
	GHashTable *taken; /* the names that we gave */
};

static void free_file(void *data)
{
	struct file *file = data;

	binary_free(file->binary);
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

static struct file *read_file(const struct taskpmu_region *function)
{
	struct file *file = g_new(struct file, 1);

	file->binary = binary_open(open_unchanged(function), "", function->name);
	file->names = g_hash_table_new(NULL, NULL);
	return file;
}

const char *symbols_unique(struct table *table, GHashTable *taken, const char *wanted,
			   const char *path, uint64_t address)
{
	g_autofree char *place = g_strdup_printf("%s+0x%" PRIx64, basename(path), address);
	g_autofree char *name = g_strdup(wanted ?: place);
	const char *kept;

	while (g_hash_table_contains(taken, name))
		list_append(&name, " ", "(%s)", place);
	kept = table_intern(table, name);
	g_hash_table_add(taken, (char *)kept);
	return kept;
}

static const char *make_name(struct symbols *symbols, const struct file *file,
			     const struct taskpmu_region *function)
{
	const struct symbol *symbol = file->binary ?
					      binary_symbol_at(file->binary, function->address) :
					      NULL;
	g_autofree char *name = NULL;

	while (symbol && symbol->type != SYMBOL_FUNCTION)
		symbol = symbol->alias;
	if (symbol)
		name = name_readable(symbol->name);
	else
		table_note(
			symbols->table,
			file->binary ?
				"functions of '%s' have no symbols: build it without stripping" :
				"functions of '%s' have no names: it is unreadable or has changed",
			function->name);
	return symbols_unique(symbols->table, symbols->taken, name, function->name,
			      function->address);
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
	}
	return name;
}
