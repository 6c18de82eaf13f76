#include "output/export/pprof_places.h"

#include "base/text.h"
#include "output/export/protobuf_writer.h"

/* Field numbers. */
enum {
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING
};
enum {
    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_HAS_FIRST = 7,
    MAPPING_HAS_LAST = 10
};
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING,
    LOCATION_ADDRESS,
    LOCATION_LINE
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER
};
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_FILE = 4,
    FUNCTION_LINE
};

uint64_t pprof_places_text(struct pprof_places *places, const char *text)
{
    AUTO_FREE char *printable = text_printable(text);
    return *text ? interner_add_text(&places->texts, printable) : 0;
}

/* It says that it has its names, lines and inlines, or pprof would look for the binary. */
static uint32_t find_mapping(struct pprof_places *places, const char *module)
{
    uint32_t id = map_get(&places->mappings, (uintptr_t)module);
    if (id)
        return id;
    id = places->mappings.count + 1;
    map_put(&places->mappings, (uintptr_t)module, id);
    protobuf_add_number(&places->line, MAPPING_ID, id);
    protobuf_add_number(&places->line, MAPPING_LIMIT, UINT64_MAX);
    protobuf_add_number(&places->line, MAPPING_FILE, pprof_places_text(places, module));
    for (unsigned field = MAPPING_HAS_FIRST; field <= MAPPING_HAS_LAST; field++)
        protobuf_add_number(&places->line, field, true);
    protobuf_move(places->message, PROFILE_MAPPING, &places->line);
    return id;
}

void pprof_places_name_program(struct pprof_places *places, const char *name)
{
    find_mapping(places, name);
}

/* Without a system name, pprof leaves the name as it is. */
static void add_line(struct pprof_places *places, uint32_t id, const struct row *function,
                     uint32_t line)
{
    if (!map_get(&places->functions, id)) {
        map_put(&places->functions, id, true);
        protobuf_add_number(&places->line, FUNCTION_ID, id);
        protobuf_add_number(&places->line, FUNCTION_NAME,
                            pprof_places_text(places, function->name));
        protobuf_add_number(&places->line, FUNCTION_FILE,
                            pprof_places_text(places, function->file));
        protobuf_add_number(&places->line, FUNCTION_LINE, function->line);
        protobuf_move(places->message, PROFILE_FUNCTION, &places->line);
    }
    protobuf_add_number(&places->line, LINE_FUNCTION, id);
    protobuf_add_number(&places->line, LINE_NUMBER, line);
    protobuf_move(&places->item, LOCATION_LINE, &places->line);
}

/* False if it is written already. */
static bool begin_location(struct pprof_places *places, uint32_t id, const char *module)
{
    if (map_get(&places->locations, id))
        return false;
    map_put(&places->locations, id, true);
    protobuf_add_number(&places->item, LOCATION_ID, id);
    protobuf_add_number(&places->item, LOCATION_MAPPING, find_mapping(places, module));
    return true;
}

static void locate_row(struct pprof_places *places, uint32_t index)
{
    const struct row *row = view_row(places->view, index);
    if (!begin_location(places, index, row->module))
        return;
    add_line(places, index, row, row->line);
    protobuf_move(places->message, PROFILE_LOCATION, &places->item);
}

/* `frames` has them from the innermost out to the physical one. */
static uint32_t locate_frames(struct pprof_places *places)
{
    const struct profile *profile = places->view->selection->profile;
    uint32_t nest = 0;
    vector_each (frame, &places->frames) {
        uint64_t key = map_pair(nest, *frame);
        if (!map_get(&places->nests, key))
            map_put(&places->nests, key, places->nests.count + 1);
        nest = map_get(&places->nests, key);
    }
    const struct profile_frame *physical = &profile->frames.items[vector_last(&places->frames)];
    if (!begin_location(places, nest, profile->functions.items[physical->function].module))
        return nest;
    protobuf_add_number(&places->item, LOCATION_ADDRESS,
                        profile->code.items[physical->code].address + physical->address);
    vector_each (index, &places->frames) {
        const struct profile_frame *frame = &profile->frames.items[*index];
        const struct profile_function *function = &profile->functions.items[frame->function];
        struct row described = {
            .name = function->shown_name, .file = function->file, .line = function->line};
        /* pprof has a line's file only from its function. */
        add_line(places, frame->function, &described,
                 frame->file == function->file ? frame->line : 0);
    }
    protobuf_move(places->message, PROFILE_LOCATION, &places->item);
    return nest;
}

static uint64_t locate_stack(struct pprof_places *places, uint32_t stack)
{
    uint64_t found = map_get(&places->of_stack, stack);
    if (found)
        return found;
    const struct profile *profile = places->view->selection->profile;
    uint32_t caller = stack;
    places->frames.count = 0;
    for (bool is_inlined = true; caller && is_inlined;
         caller = profile->stacks.items[caller].parent) {
        vector_push(&places->frames, profile->stacks.items[caller].frame);
        is_inlined = profile_stack_frame(profile, caller)->inline_depth > 0;
    }
    found = map_pair(locate_frames(places), caller);
    map_put(&places->of_stack, stack, found);
    return found;
}

void pprof_places_add_stack(struct pprof_places *places, size_t group, struct buffer *ids)
{
    const struct view *view = places->view;
    if (view->rows.by != BY_FUNCTION) {
        const struct tree_node *nodes = view->tree.nodes.items;
        for (uint32_t node = view->node_of_group[group]; node; node = nodes[node].parent) {
            locate_row(places, nodes[node].row);
            buffer_add_varint(ids, nodes[node].row);
        }
        return;
    }
    for (uint32_t stack = view->selection->groups.items[group].stack; stack;) {
        uint64_t found = locate_stack(places, stack);
        buffer_add_varint(ids, found >> 32);
        stack = (uint32_t)found;
    }
}

void pprof_places_finish(struct pprof_places *places)
{
    protobuf_add_bytes(places->message, PROFILE_STRING, "", 0);
    vector_each (text, &places->texts.keys)
        protobuf_add_bytes(places->message, PROFILE_STRING, text->bytes, text->size);
    interner_free(&places->texts);
    map_free(&places->mappings);
    map_free(&places->functions);
    map_free(&places->locations);
    map_free(&places->nests);
    map_free(&places->of_stack);
    vector_free(&places->frames);
    buffer_free(&places->item);
    buffer_free(&places->line);
}
