// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "util/util.h"

struct map_slot {
	uint64_t key;
	size_t value; /* plus one: zero marks a free slot */
};

static struct map_slot *find(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, i = hash_u64(0, key) & mask;

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & mask;
	return &map->slots[i];
}

size_t map_get(const struct map *map, uint64_t key)
{
	return map->capacity ? find(map, key)->value - 1 : MAP_NONE;
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].value)
			*find(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void map_put(struct map *map, uint64_t key, size_t value)
{
	struct map_slot *slot;

	if (2 * map->count >= map->capacity)
		grow(map);
	slot = find(map, key);
	map->count += !slot->value;
	*slot = (struct map_slot){ .key = key, .value = value + 1 };
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){};
}
