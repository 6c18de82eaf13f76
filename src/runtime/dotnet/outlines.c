#include "runtime/dotnet/outlines.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/dotnet/label.h"

#define LIFETIME (250 * MILLISECOND)
#define PAGE_BYTES 4096
#define CODE_ALIGNMENT 4
#define METHOD_LIMIT (256 * KIB)
#define FUNCLET_LIMIT 4096
#define USER_ADDRESS_BITS 47
/* A method's unwind data follows its code. */
#define UNWIND_DATA_GAP 64

/* The word before a compiled method points to this. An entry follows for each of its funclets. */
struct code_header {
    uint64_t debug_info;
    uint64_t handlers;
    uint64_t gc_info;
    uint64_t method;
    uint32_t count;
    struct function_entry first;
};

/* The size of the method at `start`, or 0 unless `pointer` leads to a header that fits it. */
static uint32_t size_by_header(struct memory *memory, uint64_t pointer, uint64_t start)
{
    struct code_header header;
    if (pointer <= UINT32_MAX || pointer >> USER_ADDRESS_BITS || pointer % CODE_ALIGNMENT ||
        !memory_read(memory, pointer, &header, sizeof header) || !header.method || !header.count ||
        header.count > FUNCLET_LIMIT || (start - header.first.begin) % PAGE_BYTES)
        return 0;
    struct function_entry last;
    uint64_t last_at =
        pointer + offsetof(struct code_header, first) + (header.count - 1) * sizeof last;
    if (!memory_read(memory, last_at, &last, sizeof last) || last.end <= header.first.begin ||
        last.end - header.first.begin > METHOD_LIMIT ||
        header.first.unwind_data - last.end > UNWIND_DATA_GAP)
        return 0;
    return last.end - header.first.begin;
}

/* Looks back for the nearest method's start. */
static bool find_compiled(struct process *process, const struct place *place, struct range *body)
{
    uint64_t start = place->address - place->address % CODE_ALIGNMENT;
    while (place->address - start < METHOD_LIMIT) {
        uint8_t bytes[PAGE_BYTES + sizeof(uint64_t)];
        uint64_t from = (start - sizeof(uint64_t)) / PAGE_BYTES * PAGE_BYTES;
        const struct mapping *mapping = process_locate(process, from).mapping;
        if (!mapping || mapping->image != place->mapping->image ||
            !memory_read(&process->memory, from, bytes, start - from))
            return false;
        for (; start - from >= sizeof(uint64_t); start -= CODE_ALIGNMENT) {
            uint64_t pointer;
            memcpy(&pointer, bytes + (start - from) - sizeof pointer, sizeof pointer);
            *body = (struct range){start, start + size_by_header(&process->memory, pointer, start),
                                   NULL};
            if (body->end > start)
                return place->address < body->end;
        }
    }
    return false;
}

static bool find_body(struct dotnet_outlines *outlines, struct process *process,
                      const struct place *place, struct range *body)
{
    const char *path = place->mapping->image->path;
    if (text_starts_with(path, JIT_MEMORY_PATH) || strcmp(path, "//anon") == 0)
        return find_compiled(process, place, body);
    struct precompiled_body found;
    if (!text_ends_with(path, ".dll") ||
        !precompiled_find(&outlines->images, process, place->address, &found))
        return false;
    *body = (struct range){found.start, found.start + found.size, NULL};
    return true;
}

static void add_outline(struct dotnet_outlines *outlines, struct range body)
{
    /* One that it overlaps may still be in use by this walk. */
    const struct range *next = range_map_next(&outlines->found, body.start);
    if (next && next->start < body.end)
        return;
    struct code *code = body.value = code_new(body.start, body.end - body.start, "", 0);
    code->kind = DOTNET_METHOD;
    range_map_insert(&outlines->found, body);
}

struct place dotnet_outline(struct dotnet_outlines *outlines, struct process *process,
                            struct place place)
{
    if (!outlines || place.code || !place.mapping || place.mapping->image->binary ||
        map_get(&outlines->missed, place.address))
        return place;
    struct range body;
    if (!range_map_find(&outlines->found, place.address) &&
        find_body(outlines, process, &place, &body))
        add_outline(outlines, body);
    const struct range *range = range_map_find(&outlines->found, place.address);
    if (!range) {
        map_put(&outlines->missed, place.address, true);
        return place;
    }
    place.code = range->value;
    place.offset = place.address - range->start;
    return place;
}

static void forget(struct dotnet_outlines *outlines)
{
    range_map_each (range, &outlines->found)
        code_release(range->value);
    range_map_free(&outlines->found);
    map_free(&outlines->missed);
}

void dotnet_outlines_age(struct dotnet_outlines *outlines, uint64_t time)
{
    if (time < outlines->since + LIFETIME)
        return;
    forget(outlines);
    outlines->since = time;
}

void dotnet_outlines_free(struct dotnet_outlines *outlines)
{
    forget(outlines);
    precompiled_images_free(&outlines->images);
}
