// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding a thread's record of a region or function, and making it on first use. */
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "marker.h"

#define FIRST_SLOTS 256

/*
 * The key is the hash of a region's name, the address of a function, or that of
 * a file's program headers, whose entry is a name instead of a record.
 */
struct marker_slot {
	uint64_t key;
	void *entry;
};

void *taskpmu_marker_map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void taskpmu_marker_forget(struct marker_index *index)
{
	if (index->slots)
		munmap(index->slots, index->capacity * sizeof(*index->slots));
	*index = (struct marker_index){};
}

static uint64_t offset_of(const void *entry)
{
	return (const char *)entry - (const char *)taskpmu_marker_arena;
}

static size_t first_slot(const struct marker_index *index, uint64_t key)
{
	return (key * 0x9e3779b97f4a7c15ULL >> 32) & (index->capacity - 1);
}

static void *lookup(const struct marker_index *index, uint64_t key, const char *name)
{
	const struct marker_slot *slot;
	size_t i;

	if (!index->capacity)
		return NULL;
	for (i = first_slot(index, key);; i = (i + 1) & (index->capacity - 1)) {
		slot = &index->slots[i];
		if (!slot->entry ||
		    (slot->key == key && (!name || !strcmp(name, marker_name_of(slot->entry)))))
			return slot->entry;
	}
}

static void *insert(struct marker_index *index, uint64_t key, void *entry)
{
	size_t i = first_slot(index, key);

	if (!entry)
		return NULL;
	while (index->slots[i].entry)
		i = (i + 1) & (index->capacity - 1);
	index->slots[i] = (struct marker_slot){ key, entry };
	index->count++;
	return entry;
}

/* Makes room for a record and a file. */
static bool reserve(struct marker_index *index)
{
	struct marker_index larger = { .capacity = 2 * index->capacity };
	size_t i;

	if (2 * (index->count + 2) <= index->capacity)
		return true;
	if (!larger.capacity)
		larger.capacity = FIRST_SLOTS;
	larger.slots = taskpmu_marker_map(larger.capacity * sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	for (i = 0; i < index->capacity; i++)
		insert(&larger, index->slots[i].key, index->slots[i].entry);
	taskpmu_marker_forget(index);
	*index = larger;
	return true;
}

static void *allocate(size_t size)
{
	struct arena *arena = taskpmu_marker_arena;
	uint64_t offset = __atomic_load_n(&arena->used, __ATOMIC_RELAXED);

	size = (size + 7) & ~(size_t)7;
	do {
		if (offset + size > arena->size)
			return NULL;
	} while (!__atomic_compare_exchange_n(&arena->used, &offset, offset + size, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return (char *)arena + offset;
}

static struct arena_name *new_name(const char *text)
{
	size_t length = strlen(text);
	struct arena_name *name = allocate(sizeof(*name) + length + 1);

	if (name)
		memcpy(name->text, text, length);
	return name;
}

static struct arena_record *new_record(const struct arena_name *name, uint64_t address)
{
	struct arena *arena = taskpmu_marker_arena;
	size_t size = arena_record_size(arena->nr_events) + arena_extra_size(arena->nr_events);
	struct arena_record *record = name ? allocate(size) : NULL;

	if (!record)
		return NULL;
	record->name = offset_of(name);
	record->address = address;
	record->hidden = ARENA_HAS_EXTRA;
	record->pid = getpid();
	record->tid = gettid();
	while (!__atomic_compare_exchange_n(&arena->newest, &record->older, offset_of(record), true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
	return record;
}

struct arena_record *taskpmu_marker_find_region(struct marker_index *index, const char *name)
{
	uint64_t key = 0xcbf29ce484222325ULL;
	struct arena_record *record;
	const char *byte;

	for (byte = name; *byte; byte++)
		key = (key ^ (unsigned char)*byte) * 0x100000001b3ULL;
	record = lookup(index, key, name);
	if (record || !reserve(index))
		return record;
	return insert(index, key, new_record(new_name(name), 0));
}

struct file_search {
	uintptr_t address, bias, key;
	const char *path; /* NULL for code that is in no file */
};

static int match_file(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct file_search *search = arg;
	const ElfW(Phdr) * segment;

	for (segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		if (segment->p_type != PT_LOAD ||
		    search->address - info->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
			continue;
		search->bias = info->dlpi_addr;
		search->key = (uintptr_t)info->dlpi_phdr;
		search->path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
		return 1;
	}
	return 0;
}

static struct arena_name *new_file(const char *path)
{
	char absolute[PATH_MAX];
	struct arena_name *name;
	struct stat file;

	if (!path || stat(path, &file) || !realpath(path, absolute))
		return new_name(path ? path : "");
	name = new_name(absolute);
	if (name) {
		name->inode = file.st_ino;
		name->mtime_ns = file.st_mtim.tv_sec * 1000000000ULL + file.st_mtim.tv_nsec;
	}
	return name;
}

struct arena_record *taskpmu_marker_find_function(struct marker_index *index, const void *function)
{
	struct file_search search = { .address = (uintptr_t)function };
	struct arena_record *record = lookup(index, search.address, NULL);
	struct arena_name *file;

	if (record || !reserve(index))
		return record;
	dl_iterate_phdr(match_file, &search);
	file = lookup(index, search.key, NULL);
	if (!file)
		file = insert(index, search.key, new_file(search.path));
	return insert(index, search.address, new_record(file, search.address - search.bias));
}
