#include "base/capped.h"
#include "profile/loader_state.h"

/* With this, a small file cannot unpack to more than a machine holds. */
#define DETAIL_BYTES_LIMIT (UINT64_C(1) << 30)

/* The part of a piece of code that a record tells of. */
struct stretch {
    struct code_detail *detail; /* NULL if it tells of nothing */
    uint32_t start;
    uint32_t end;
};

static struct stretch find_stretch(struct loader *loader, uint64_t id, uint64_t start,
                                   uint64_t size)
{
    struct profile *profile = loader->profile;
    uint32_t code = id_table_get(&loader->code, id);
    uint64_t end = MIN(sum_capped(start, size), MIN(profile->code.items[code].size, UINT32_MAX));
    if (start >= end)
        return (struct stretch){0};
    return (struct stretch){code_details_make(&profile->details, code), start, end};
}

static const uint8_t *keep_bytes(struct loader *loader, const uint8_t *bytes, size_t size)
{
    loader->detail_bytes += size;
    return size ? arena_copy(&loader->profile->details.arena, bytes, size) : NULL;
}

static void load_bytes(struct loader *loader, const struct code_bytes_record *record)
{
    struct stretch at = find_stretch(loader, record->code, record->offset, record->bytes.size);
    if (!at.detail)
        return;
    uint32_t size = at.end - at.start;
    if (record->sampled >= at.start && record->sampled < at.end)
        vector_push(&at.detail->starts, record->sampled);
    at.detail->machine = MIN(record->machine, UINT32_MAX);
    vector_push(
        &at.detail->excerpts,
        (struct code_excerpt){at.start, size, keep_bytes(loader, record->bytes.bytes, size)});
}

static void load_span(struct loader *loader, struct stretch at, struct scope_list list)
{
    struct profile *profile = loader->profile;
    if (!at.detail || !list.count)
        return;
    struct line_scope *scopes =
        arena_allocate(&profile->details.arena, list.count * sizeof *scopes);
    loader->detail_bytes += list.count * sizeof *scopes;
    for (size_t i = 0; i < list.count; i++) {
        const struct scope *scope = &list.items[i];
        uint32_t function = id_table_get(&loader->functions, scope->function);
        if (!function)
            return;
        const char *file = scope->file && *scope->file ? profile_text(profile, scope->file)
                                                       : profile->functions.items[function].file;
        scopes[i] = (struct line_scope){function, scope->line, file};
    }
    vector_push(&at.detail->spans, (struct line_span){at.start, at.end, scopes, list.count});
}

static void load_line(struct loader *loader, const struct code_line_record *record)
{
    load_span(loader, find_stretch(loader, record->code, record->offset, record->size),
              record->scopes);
}

static void load_sampled_line(struct loader *loader, const struct location_record *record)
{
    uint64_t before = record->same_after ? MIN(record->same_before, record->address) : 0;
    uint64_t size = sum_capped(before, MAX(record->same_after, 1));
    load_span(loader, find_stretch(loader, record->code, record->address - before, size),
              record->scopes);
}

static const char *name_of_location(struct loader *loader, uint64_t id)
{
    const struct profile *profile = loader->profile;
    uint32_t frame = segment_first_frame(&loader->segment, id);
    const struct profile_function *function =
        &profile->functions.items[profile->frames.items[frame].function];
    return function->flags & FUNCTION_UNKNOWN ? loader->no_text : function->name;
}

static void load_target(struct loader *loader, const struct code_target_record *record)
{
    struct stretch at = find_stretch(loader, record->code, record->offset, 1);
    const char *name = record->location ? name_of_location(loader, record->location)
                                        : profile_text(loader->profile, record->name);
    if (at.detail && *name)
        vector_push(&at.detail->targets, (struct code_target){at.start, name});
}

/* The first that has the text holds, or else the first. */
static void load_source(struct loader *loader, const struct source_record *record)
{
    struct profile *profile = loader->profile;
    const char *path = profile_text(profile, record->path);
    const struct source_record *known = code_details_source(profile, path);
    if (known && (known->text.size || !record->text.size))
        return;
    struct source_record *source = arena_copy(&profile->details.arena, record, sizeof *record);
    source->path = path;
    source->text.bytes = keep_bytes(loader, record->text.bytes, record->text.size);
    map_put_pointer(&profile->details.sources, (uintptr_t)path, source);
}

struct error *load_details(struct loader *loader, const struct record *record)
{
    switch (record->type) {
    case RECORD_CODE_BYTES:
        load_bytes(loader, &record->code_bytes);
        break;
    case RECORD_CODE_LINE:
        load_line(loader, &record->code_line);
        break;
    case RECORD_LOCATION:
        load_sampled_line(loader, &record->location);
        break;
    case RECORD_CODE_TARGET:
        load_target(loader, &record->code_target);
        break;
    case RECORD_SOURCE:
        load_source(loader, &record->source);
        break;
    default:
        return NULL;
    }
    loader->detail_bytes += sizeof(struct line_span);
    if (loader->detail_bytes > DETAIL_BYTES_LIMIT)
        return profile_too_large("bytes of code, lines and source", DETAIL_BYTES_LIMIT);
    return NULL;
}
