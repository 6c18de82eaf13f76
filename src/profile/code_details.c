#include "profile/code_details.h"

#include <string.h>

#include "base/search.h"
#include "profile/profile.h"

const struct code_detail *code_details_find(const struct profile *profile, uint32_t code)
{
    static const struct code_detail nothing;
    const struct code_detail *detail = map_get_pointer(&profile->details.by_code, code);
    return detail ? detail : &nothing;
}

const uint8_t *code_details_whole(const struct profile *profile, uint32_t code)
{
    const struct code_detail *detail = code_details_find(profile, code);
    if (!detail->excerpts.count || detail->excerpts.items[0].size != profile->code.items[code].size)
        return NULL;
    return detail->excerpts.items[0].bytes;
}

const struct line_span *code_detail_span(const struct code_detail *detail, uint32_t offset)
{
    const struct line_span *spans = detail->spans.items;
    size_t count = search_count_up_to(spans, detail->spans.count, start, offset);
    return count && offset < spans[count - 1].end ? &spans[count - 1] : NULL;
}

const char *code_detail_target(const struct code_detail *detail, uint32_t offset)
{
    const struct code_target *targets = detail->targets.items;
    size_t count = search_count_up_to(targets, detail->targets.count, offset, offset);
    return count && targets[count - 1].offset == offset ? targets[count - 1].name : NULL;
}

const struct source_record *code_details_source(const struct profile *profile, const char *path)
{
    return map_get_pointer(&profile->details.sources, (uintptr_t)path);
}

struct code_detail *code_details_make(struct code_details *details, uint32_t code)
{
    struct code_detail *detail = map_get_pointer(&details->by_code, code);
    if (!detail) {
        detail = allocate_zeroed(1, sizeof *detail);
        map_put_pointer(&details->by_code, code, detail);
    }
    return detail;
}

static int compare_excerpts(const void *left, const void *right)
{
    const struct code_excerpt *a = left;
    const struct code_excerpt *b = right;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(b->size, a->size);
}

/* Code may be patched between two excerpts. The earlier in place, or the longer, holds. */
static struct code_excerpt join_excerpts(struct arena *arena, const struct code_excerpt *parts,
                                         size_t count, uint32_t end)
{
    if (parts[0].offset + parts[0].size == end)
        return parts[0];
    uint32_t start = parts[0].offset;
    uint8_t *bytes = arena_allocate(arena, end - start);
    while (count--)
        memcpy(bytes + (parts[count].offset - start), parts[count].bytes, parts[count].size);
    return (struct code_excerpt){start, end - start, bytes};
}

static void merge_excerpts(struct arena *arena, struct code_detail *detail)
{
    vector_sort(&detail->excerpts, compare_excerpts);
    struct code_excerpt *excerpts = detail->excerpts.items;
    size_t kept = 0;
    for (size_t first = 0, next = 0; first < detail->excerpts.count; first = next) {
        uint32_t end = excerpts[first].offset;
        for (; next < detail->excerpts.count && excerpts[next].offset <= end; next++)
            end = MAX(end, excerpts[next].offset + excerpts[next].size);
        excerpts[kept++] = join_excerpts(arena, excerpts + first, next - first, end);
    }
    detail->excerpts.count = kept;
}

/* Of two at one place, the shallower is a part of a frame that a label has cut. */
static int compare_spans(const void *left, const void *right)
{
    const struct line_span *a = left;
    const struct line_span *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(b->scope_count, a->scope_count);
}

static void separate_spans(struct code_detail *detail)
{
    vector_sort(&detail->spans, compare_spans);
    size_t kept = 0;
    uint32_t end = 0;
    vector_each (span, &detail->spans) {
        if (span->end <= end)
            continue;
        span->start = MAX(span->start, end);
        end = span->end;
        detail->spans.items[kept++] = *span;
    }
    detail->spans.count = kept;
}

static int compare_targets(const void *left, const void *right)
{
    return COMPARE(((const struct code_target *)left)->offset,
                   ((const struct code_target *)right)->offset);
}

static void separate_targets(struct code_detail *detail)
{
    vector_sort(&detail->targets, compare_targets);
    size_t kept = 0;
    vector_each (target, &detail->targets) {
        if (!kept || detail->targets.items[kept - 1].offset != target->offset)
            detail->targets.items[kept++] = *target;
    }
    detail->targets.count = kept;
}

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void code_details_finish(struct code_details *details)
{
    map_each (entry, &details->by_code) {
        struct code_detail *detail = entry->pointer;
        merge_excerpts(&details->arena, detail);
        separate_spans(detail);
        separate_targets(detail);
        vector_sort(&detail->starts, compare_starts);
    }
}

void code_details_free(struct code_details *details)
{
    map_each (entry, &details->by_code) {
        struct code_detail *detail = entry->pointer;
        vector_free(&detail->excerpts);
        vector_free(&detail->spans);
        vector_free(&detail->targets);
        vector_free(&detail->starts);
        free(detail);
    }
    map_free(&details->by_code);
    map_free(&details->sources);
    arena_free(&details->arena);
}
