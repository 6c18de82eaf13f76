#include "base/file.h"
#include "query/annotate/annotation_parts.h"

/* An instruction takes about a hundred bytes of memory. */
#define DECODING_LIMIT (4 * MIB)

/* A key is a code and an offset. One that lies beyond 4 GiB can only be damage. */
static uint64_t key_of(uint32_t code, uint64_t offset)
{
    return map_pair(code, MIN(offset, UINT32_MAX));
}

/* A function that is inlined in itself must not count its instruction twice. */
static bool repeats_in_frame(const struct profile *profile, uint32_t stack)
{
    uint32_t function = profile_stack_frame(profile, stack)->function;
    while (stack_ends_inlined(profile, stack)) {
        stack = profile->stacks.items[stack].parent;
        if (profile_stack_frame(profile, stack)->function == function)
            return true;
    }
    return false;
}

static void gather_visits(const struct annotating *work, struct visits *visits)
{
    vector_each (stack, &work->stacks) {
        const struct profile_frame *frame = profile_stack_frame(work->profile, *stack);
        const struct stack_weight *weight = &work->weights[*stack];
        if (frame->code && !repeats_in_frame(work->profile, *stack))
            vector_push(&visits->all, (struct visit){key_of(frame->code, frame->address),
                                                     weight->physical, weight});
    }
    visits_sort(visits);
}

const char *listing_content_name(enum listing_content content)
{
    static const char *const names[] = {
        [LISTING_WHOLE] = "whole",
        [LISTING_EXCERPTS] = "excerpts",
        [LISTING_NO_BYTES] = "none",
        [LISTING_BYTECODE] = "bytecode",
        [LISTING_OTHER_MACHINE] = "other machine",
        [LISTING_TOO_LARGE] = "too large",
    };
    return names[content];
}

enum listing_content listing_content_find(const struct profile *profile, uint32_t code,
                                          uint64_t *bytes_decoded)
{
    const struct code_detail *detail = code_details_find(profile, code);
    if (profile->code.items[code].flags & CODE_RECORD_BYTECODE)
        return LISTING_BYTECODE;
    if (!detail->excerpts.count)
        return LISTING_NO_BYTES;
    if (!disassembly_knows_machine(detail->machine))
        return LISTING_OTHER_MACHINE;
    uint64_t bytes = *bytes_decoded;
    vector_each (excerpt, &detail->excerpts)
        bytes += excerpt->size;
    if (bytes > DECODING_LIMIT)
        return LISTING_TOO_LARGE;
    *bytes_decoded = bytes;
    return code_details_whole(profile, code) ? LISTING_WHOLE : LISTING_EXCERPTS;
}

static void decode_listing(const struct annotating *work, const struct visits *visits, size_t next,
                           struct listing *listing)
{
    CLEANUP(map_free) struct map sampled = {0};
    for (; next < visits->all.count && visits->all.items[next].key >> 32 == listing->code; next++)
        map_put(&sampled, (uint32_t)visits->all.items[next].key, true);
    struct disassembly_request request = {work->profile, listing->code, work->options->syntax,
                                          &sampled};
    disassembly_make(&request, &listing->disassembly);
}

static bool span_has(const struct line_span *span, uint32_t function)
{
    for (size_t i = 0; span && i < span->scope_count; i++) {
        if (span->scopes[i].function == function)
            return true;
    }
    return false;
}

struct row_maker {
    struct listing *listing;
    const struct code_detail *detail;
    uint32_t function;
    struct visits *visits;
    size_t next;
};

/* For the visits before `end`, an offset, that are at no known instruction. */
static void add_unknown_rows(struct row_maker *maker, uint64_t end)
{
    const struct visits *visits = maker->visits;
    while (maker->next < visits->all.count) {
        uint64_t key = visits->all.items[maker->next].key;
        uint32_t offset = (uint32_t)key;
        if (key >> 32 != maker->listing->code || offset >= end)
            return;
        struct listing_row row = {offset, NULL, code_detail_span(maker->detail, offset),
                                  visits_take(maker->visits, &maker->next, key)};
        vector_push(&maker->listing->rows, row);
    }
}

/* The scopes are those of its first frame, which for a call lies at its last byte. */
static void add_instruction(struct row_maker *maker, const struct decoded_instruction *instruction)
{
    struct listing *listing = maker->listing;
    const struct visits *visits = maker->visits;
    uint32_t last = instruction->offset + instruction->length - 1;
    uint64_t last_key = key_of(listing->code, last);
    uint32_t offset = instruction->jump == JUMP_CALL ? last : instruction->offset;
    if (maker->next < visits->all.count && visits->all.items[maker->next].key <= last_key)
        offset = (uint32_t)visits->all.items[maker->next].key;
    struct listing_row row = {instruction->offset, instruction,
                              code_detail_span(maker->detail, offset),
                              visits_take(maker->visits, &maker->next, last_key)};
    if (!listing->is_inlined || row.cost.total || span_has(row.span, maker->function))
        vector_push(&listing->rows, row);
}

static void fill_listing(struct annotating *work, struct row_maker *maker)
{
    struct listing *listing = maker->listing;
    size_t first = maker->next;
    listing->content = listing_content_find(work->profile, listing->code, &work->bytes_decoded);
    if (listing->content == LISTING_WHOLE || listing->content == LISTING_EXCERPTS)
        decode_listing(work, maker->visits, first, listing);
    vector_each (instruction, &listing->disassembly.instructions) {
        add_unknown_rows(maker, instruction->offset);
        add_instruction(maker, instruction);
    }
    add_unknown_rows(maker, UINT64_MAX);
    listing->cost = visits_take(maker->visits, &first, key_of(listing->code, UINT32_MAX));
}

static int compare_listings(const void *left, const void *right)
{
    const struct listing *a = left;
    const struct listing *b = right;
    return a->cost.total != b->cost.total ? COMPARE(b->cost.total, a->cost.total)
                                          : COMPARE(a->code, b->code);
}

void annotation_add_listings(struct annotating *work, struct annotation *annotation)
{
    const struct profile *profile = work->profile;
    CLEANUP(visits_free) struct visits visits = {0};
    gather_visits(work, &visits);
    struct row_maker maker = {.function = annotation->function, .visits = &visits};
    for (uint32_t code = 1; code < profile->code.count; code++) {
        struct listing listing = {.code = code,
                                  .is_inlined =
                                      profile->code.items[code].function != annotation->function,
                                  .content = LISTING_NO_BYTES};
        maker.listing = &listing;
        maker.detail = code_details_find(profile, code);
        if (maker.next < visits.all.count && visits.all.items[maker.next].key >> 32 == code)
            fill_listing(work, &maker);
        if (listing.cost.total || !listing.is_inlined)
            vector_push(&annotation->listings, listing);
    }
    vector_sort(&annotation->listings, compare_listings);
}
