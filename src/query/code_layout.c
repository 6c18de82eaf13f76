#include "query/code_layout.h"

#include <inttypes.h>

#include "base/buffer.h"

#define MOST_OFFERED 12

/* Where a load or a move put a piece of code. */
struct placement {
    uint64_t time;
    uint64_t address;
    size_t arrival;
    uint32_t code;
};

struct placements {
    VECTOR(struct placement) all;
};

static void put_value(struct code_layout *layout, uint64_t start, uint64_t end, const void *value,
                      size_t size)
{
    if (end <= start)
        return;
    struct range old;
    while (range_map_take(&layout->ranges, start, end, &old)) {
        if (old.start < start)
            range_map_insert(&layout->ranges, (struct range){old.start, start, old.value});
        if (old.end > end)
            range_map_insert(&layout->ranges, (struct range){end, old.end, old.value});
    }
    uint32_t number = interner_add(&layout->owners, value, size, NULL);
    range_map_insert(&layout->ranges,
                     (struct range){start, end, (void *)interner_text(&layout->owners, number)});
}

void code_layout_put(struct code_layout *layout, uint64_t start, uint64_t end,
                     struct code_owner owner)
{
    put_value(layout, start, end, &owner, sizeof owner);
}

static bool is_chosen(const struct selection *selection, const struct profile_code *code)
{
    return code->process && selection->choice.processes[code->process] && code->function &&
           !(code->flags & CODE_RECORD_BYTECODE);
}

static struct error *check_one_process(const struct selection *selection)
{
    CLEANUP(map_free) struct map pids = {0};
    CLEANUP(buffer_free) struct buffer list = {0};
    vector_each (code, &selection->profile->code) {
        const struct profile_process *process = &selection->profile->processes.items[code->process];
        if (!is_chosen(selection, code) || map_get(&pids, process->pid))
            continue;
        map_put(&pids, process->pid, true);
        if (pids.count <= MOST_OFFERED)
            buffer_add_format(&list, "%s%s (%" PRIu64 ")", list.size ? ", " : "", process->name,
                              process->pid);
    }
    if (pids.count > MOST_OFFERED)
        buffer_add_format(&list, " and %zu more", pids.count - MOST_OFFERED);
    if (pids.count > 1)
        return error_with_fix(
            error_new("this export is for one process, and %zu have JIT code", pids.count),
            "Choose with --process PID among %s.", buffer_text(&list));
    if (pids.count == 0)
        return error_with_fix(error_new("no %sprocess of the profile has JIT code",
                                        selection->query->processes.count ? "such " : ""),
                              "Native code needs no map.");
    return NULL;
}

struct error *code_layout_check(const struct selection *selection)
{
    TRY(check_one_process(selection));
    if (selection->query->times.count && !selection->profile->duration)
        return error_with_fix(error_new("the profile does not say when its code came"),
                              "Leave out --time: the latest code at each address is kept.");
    return NULL;
}

static void add_placement(struct placements *placements, const struct selection *selection,
                          struct placement placement)
{
    const struct profile_code *code = &selection->profile->code.items[placement.code];
    bool in_time = selection->query->times.count == 0;
    vector_each (range, &selection->query->times)
        in_time |= placement.time < range->end && code->end_time > range->start;
    placement.arrival = placements->all.count;
    if (in_time && is_chosen(selection, code) && code->size <= UINT64_MAX - placement.address)
        vector_push(&placements->all, placement);
}

static int earliest_first(const void *left, const void *right)
{
    const struct placement *a = left;
    const struct placement *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->arrival, b->arrival);
}

static void list_placements(const struct selection *selection, struct placements *placements)
{
    const struct profile *profile = selection->profile;
    for (uint32_t i = 1; i < profile->code.count; i++) {
        const struct profile_code *code = &profile->code.items[i];
        add_placement(placements, selection,
                      (struct placement){.time = code->time, .address = code->address, .code = i});
    }
    vector_each (move, &profile->moves)
        add_placement(
            placements, selection,
            (struct placement){.time = move->time, .address = move->address, .code = move->code});
    vector_sort(&placements->all, earliest_first);
}

/* Each code's spans get the last of its placements, so that the work stays linear. */
static void put_placements(struct code_layout *layout, const struct profile *profile,
                           const struct placements *placements, size_t span_count)
{
    const struct profile_inlined_span *spans = profile->inlined_spans.items;
    AUTO_FREE size_t *last_arrival = allocate_zeroed(profile->code.count, sizeof(size_t));
    vector_each (placement, &placements->all)
        last_arrival[placement->code] = placement->arrival;
    /* Lists through the spans, which count from 1. */
    AUTO_FREE size_t *first_span = allocate_zeroed(profile->code.count, sizeof(size_t));
    AUTO_FREE size_t *next_span = allocate_zeroed(span_count + 1, sizeof(size_t));
    for (size_t i = span_count; i > 0; i--) {
        next_span[i] = first_span[spans[i - 1].code];
        first_span[spans[i - 1].code] = i;
    }
    vector_each (placement, &placements->all) {
        const struct profile_code *code = &profile->code.items[placement->code];
        uint64_t base = placement->address;
        code_layout_put(layout, base, base + code->size, (struct code_owner){code->function, 0});
        if (last_arrival[placement->code] != placement->arrival)
            continue;
        for (size_t i = first_span[placement->code]; i; i = next_span[i])
            code_layout_put(layout, base + spans[i - 1].start, base + spans[i - 1].end,
                            (struct code_owner){code->function, spans[i - 1].function});
    }
}

struct error *code_layout_fill(struct code_layout *layout, const struct selection *selection,
                               bool unfold)
{
    TRY(code_layout_check(selection));
    const struct profile *profile = selection->profile;
    struct placements placements = {0};
    list_placements(selection, &placements);
    put_placements(layout, profile, &placements, unfold ? profile->inlined_spans.count : 0);
    vector_free(&placements.all);
    return NULL;
}

void code_layout_fill_places(struct code_layout *layout, const struct selection *selection)
{
    struct placements placements = {0};
    list_placements(selection, &placements);
    vector_each (placement, &placements.all) {
        struct code_place place = {placement->address, placement->code};
        uint64_t size = selection->profile->code.items[place.code].size;
        put_value(layout, place.address, place.address + size, &place, sizeof place);
    }
    vector_free(&placements.all);
}

const char *code_place_name(const struct profile *profile, const struct code_place *place)
{
    return profile->functions.items[profile->code.items[place->code].function].shown_name;
}

void code_layout_free(struct code_layout *layout)
{
    range_map_free(&layout->ranges);
    interner_free(&layout->owners);
}
