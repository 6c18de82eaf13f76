#include "query/histogram/placements.h"

#include <string.h>

#include "base/search.h"

/* A module has one mapping of code, or a few; all others near it in time are repetitions. */
#define NEIGHBOUR_LIMIT 64

struct placement {
    uint64_t key; /* a process and a module; or no process, and a piece of code */
    uint64_t time;
    uint64_t distance;
    uint64_t file_address;
    uint64_t size;
    size_t arrival;
};

struct placement_list {
    const struct placement *items;
    size_t count;
};

static uint64_t module_key(const struct profile *profile, uint32_t process, const char *module)
{
    return map_pair(process, interner_find(&profile->texts, module, strlen(module)));
}

static int compare_placements(const void *left, const void *right)
{
    const struct placement *a = left;
    const struct placement *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->arrival, b->arrival);
}

void placements_make(const struct profile *profile, struct placements *placements)
{
    *placements = (struct placements){.profile = profile,
                                      .has_mappings =
                                          allocate_zeroed(profile->processes.count, sizeof(bool))};
    vector_each (move, &profile->moves)
        vector_push(&placements->all, (struct placement){.key = move->code,
                                                         .time = move->time,
                                                         .distance = move->address,
                                                         .arrival = placements->all.count});
    vector_each (mapping, &profile->mappings) {
        placements->has_mappings[mapping->process] = true;
        vector_push(&placements->all,
                    (struct placement){module_key(profile, mapping->process, mapping->module),
                                       mapping->time, mapping->address - mapping->file_address,
                                       mapping->file_address, mapping->size,
                                       placements->all.count});
    }
    vector_sort(&placements->all, compare_placements);
}

void placements_free(struct placements *placements)
{
    vector_free(&placements->all);
    free(placements->has_mappings);
}

/* No key is 0. */
static struct placement_list find_list(const struct placements *placements, uint64_t wanted)
{
    const struct placement *all = placements->all.items;
    size_t first = search_count_up_to(all, placements->all.count, key, wanted - 1);
    size_t end = search_count_up_to(all, placements->all.count, key, wanted);
    return first < end ? (struct placement_list){all + first, end - first}
                       : (struct placement_list){0};
}

struct shift placements_of_code(const struct placements *placements, uint32_t code, uint64_t time)
{
    struct placement_list moves = find_list(placements, code);
    size_t before = search_count_up_to(moves.items, moves.count, time, time);
    return (struct shift){before ? moves.items[before - 1].distance
                                 : placements->profile->code.items[code].address,
                          true, moves.count > 0};
}

static bool holds(const struct placement *mapping, uint64_t address)
{
    return address - mapping->file_address < mapping->size;
}

struct shift placements_of_module(const struct placements *placements, uint32_t process,
                                  const char *module, uint64_t address, uint64_t time)
{
    if (!placements->has_mappings[process])
        return (struct shift){0};
    struct placement_list list =
        find_list(placements, module_key(placements->profile, process, module));
    size_t before = search_count_up_to(list.items, list.count, time, time);
    for (size_t i = before; i > before - MIN(before, NEIGHBOUR_LIMIT); i--) {
        if (holds(&list.items[i - 1], address))
            return (struct shift){list.items[i - 1].distance, true, list.count > 1};
    }
    /* Threads' samples are not written in the exact order of their times. */
    for (size_t i = before; i < MIN(list.count, before + NEIGHBOUR_LIMIT); i++) {
        if (holds(&list.items[i], address))
            return (struct shift){list.items[i].distance, true, list.count > 1};
    }
    return (struct shift){.varies = list.count > 1};
}
