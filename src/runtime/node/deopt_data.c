#include "runtime/node/deopt_data.h"

#include "base/file.h"
#include "runtime/node/deopt_data_exits.h"
#include "runtime/node/v8_source.h"

/* An inlining is the position of a call, and the index of its callee among the literals. */
#define INLINING_SIZE 16
#define INLINING_LIMIT 4096
#define OWN_FUNCTION (-1)
#define NO_CHARACTER UINT32_MAX

/* Indices, from that of the inlinings. */
#define EXITS_START 1
#define CHECK_EXIT_COUNT 2
#define FIRST_EXIT 4
#define EXIT_WORDS 3

#define INSTRUCTIONS_RELOCATIONS 16
#define CODE_RELOCATIONS 8
#define SAFEPOINTS_LIMIT MIB

struct body {
    const struct v8_script *script;
    struct source_function function;
    struct code_span characters;
};

struct reading {
    struct v8_heap *heap;
    const struct v8_code *code;
    struct arena *arena;
    struct inlining_facts *facts;
    VECTOR(struct body) bodies; /* the code's own function, then the literals that are inlined */
    VECTOR(uint32_t) owners;    /* an index into those, for the code and then for each inlining */
};

static void free_reading(struct reading *reading)
{
    vector_free(&reading->bodies);
    vector_free(&reading->owners);
}

static bool read_number(const struct reading *reading, uint32_t index, uint32_t *number)
{
    int32_t value = 0;
    bool sound =
        v8_small_integer(v8_element_word(reading->heap, reading->code->deopt_data, index), &value);
    *number = value;
    return sound && value >= 0;
}

static bool add_body(struct reading *reading, uint64_t shared)
{
    struct body body = {.script = v8_script_of(reading->heap, shared)};
    if (!body.script || !v8_function_read(reading->heap, shared, reading->arena, &body.function) ||
        !v8_function_extent(reading->heap, shared, &body.characters))
        return false;
    vector_push(&reading->bodies, body);
    return true;
}

static bool read_bodies(struct reading *reading)
{
    struct v8_heap *heap = reading->heap;
    uint32_t count = 0;
    if (!read_number(reading, heap->layout.deopt_inlined_count, &count) || count > INLINING_LIMIT ||
        !add_body(reading, reading->code->shared))
        return false;
    uint64_t literals =
        v8_element(heap, reading->code->deopt_data, heap->layout.deopt_literals, V8_ARRAY);
    for (uint32_t index = 0; index < count; index++)
        if (!add_body(reading, v8_element(heap, literals, index, V8_SHARED)))
            return false;
    return true;
}

/* False if the character lies outside the function that it is said to be in. */
static bool find_line(const struct reading *reading, struct inlining_site *site, uint32_t character)
{
    if (site->inlined >= reading->owners.count)
        return false;
    const struct body *body = &reading->bodies.items[reading->owners.items[site->inlined]];
    /* Maglev gives 0 to what precedes a function's first statement. */
    if (character == NO_CHARACTER || (character == 0 && body->characters.start > 0))
        return true;
    site->line = v8_script_line(body->script, character);
    return character >= body->characters.start && character <= body->characters.end;
}

static bool resolve(const struct reading *reading, uint64_t position, struct inlining_site *site)
{
    uint32_t character = 0;
    site->inlined = v8_position_inlining(position);
    return find_line(reading, site,
                     v8_position_in_script(position, &character) ? character : NO_CHARACTER);
}

/* A caller comes before what it calls, or `resolve` would not know it. */
static bool read_inlinings(struct reading *reading)
{
    struct v8_heap *heap = reading->heap;
    CLEANUP(buffer_free) struct buffer bytes = {0};
    uint64_t array = v8_element(heap, reading->code->deopt_data,
                                heap->layout.deopt_inlining_positions, V8_BYTES);
    if (!v8_bytes_read(heap, array, &bytes) || bytes.size / INLINING_SIZE > INLINING_LIMIT)
        return false;
    vector_push(&reading->owners, 0);
    for (struct cursor in = cursor_over(bytes.bytes, bytes.size); in.left;) {
        struct cursor entry = cursor_take(&in, INLINING_SIZE);
        uint64_t position = cursor_u64(&entry);
        uint32_t owner = cursor_u32(&entry) - OWN_FUNCTION;
        struct inlining_site call = {0};
        if (entry.failed || owner >= reading->bodies.count || !resolve(reading, position, &call))
            return false;
        vector_push(&reading->owners, owner);
        vector_push(
            &reading->facts->inlines,
            (struct code_inline){reading->bodies.items[owner].function, call.inlined, call.line});
    }
    return true;
}

static bool read_positions(struct reading *reading)
{
    v8_positions positions = {0};
    bool sound = v8_positions_read(reading->heap, reading->code->positions, &positions);
    vector_each (entry, &positions) {
        struct inlining_site site = {.offset = entry->offset};
        sound = sound && resolve(reading, entry->position, &site);
        if (sound && site.offset < reading->facts->exits_start)
            vector_push(&reading->facts->positions.list, site);
    }
    vector_free(&positions);
    return sound;
}

/* In Node 20 the header of the instructions has no room for them. */
static uint64_t find_relocations(struct v8_heap *heap, const struct v8_code *code)
{
    int header_size = heap->layout.instructions_start;
    if (header_size <= INSTRUCTIONS_RELOCATIONS)
        return v8_field(heap, code->object, CODE_RELOCATIONS, V8_BYTES);
    return v8_field(heap, code->start - header_size + V8_OBJECT_TAG, INSTRUCTIONS_RELOCATIONS,
                    V8_BYTES);
}

static bool read_exits(struct reading *reading)
{
    struct v8_heap *heap = reading->heap;
    const struct v8_code *code = reading->code;
    uint32_t first = heap->layout.deopt_inlining_positions + FIRST_EXIT;
    uint32_t count = (v8_length(heap, code->deopt_data) - first) / EXIT_WORDS;
    CLEANUP(buffer_free) struct buffer bytes = {0};
    if (!count || count > (code->size - reading->facts->exits_start) / INLINING_EXIT_SIZE ||
        !read_number(reading, heap->layout.deopt_inlining_positions + CHECK_EXIT_COUNT,
                     &reading->facts->check_exit_count) ||
        !v8_bytes_read(heap, find_relocations(heap, code), &bytes))
        return false;
    AUTO_FREE struct deopt_origin *origins = allocate_zeroed(count, sizeof *origins);
    if (!deopt_origins_read(bytes.bytes, bytes.size, origins, count))
        return false;
    for (uint32_t index = 0; index < count; index++) {
        struct inlining_site site = {reading->facts->exits_start + index * INLINING_EXIT_SIZE,
                                     (uint32_t)origins[index].inlining - OWN_FUNCTION, 0};
        if (!find_line(reading, &site, origins[index].script_offset))
            return false;
        vector_push(&reading->facts->exits.list, site);
    }
    return true;
}

/* The safepoints follow the instructions. */
static bool read_calls(struct reading *reading)
{
    struct inlining_facts *facts = reading->facts;
    uint64_t address = reading->code->start + reading->code->size;
    uint8_t header[DEOPT_SAFEPOINTS_HEADER_SIZE];
    if (!memory_read(reading->heap->memory, address, header, sizeof header))
        return false;
    unsigned count_at = reading->heap->layout.release.safepoint_count;
    uint64_t size = deopt_safepoints_size(cursor_over(header, sizeof header), count_at);
    if (size > SAFEPOINTS_LIMIT)
        return false;
    AUTO_FREE uint8_t *table = allocate(size);
    CLEANUP(deopt_calls_free) struct deopt_calls calls = {0};
    if (!memory_read(reading->heap->memory, address, table, size) ||
        !deopt_calls_read(cursor_over(table, size), count_at, &calls))
        return false;
    vector_each (call, &calls.list) {
        if (call->exit >= facts->exits.list.count || call->return_offset - 1 >= facts->exits_start)
            return false;
        struct inlining_site site = facts->exits.list.items[call->exit];
        if (site.offset != call->exit_offset)
            return false;
        site.offset = call->return_offset - 1;
        vector_push(&facts->calls.list, site);
    }
    return true;
}

bool deopt_data_read(struct v8_heap *heap, const struct v8_code *code, struct arena *arena,
                     struct source_function *function, struct inlining_facts *facts)
{
    CLEANUP(free_reading)
    struct reading reading = {.heap = heap, .code = code, .arena = arena, .facts = facts};
    if (!read_number(&reading, heap->layout.deopt_inlining_positions + EXITS_START,
                     &facts->exits_start) ||
        !facts->exits_start || facts->exits_start > code->size || !read_bodies(&reading) ||
        !read_inlinings(&reading) || !read_positions(&reading))
        return false;
    *function = reading.bodies.items[0].function;
    bool has_exits = read_exits(&reading);
    if (!has_exits)
        inlining_sites_free(&facts->exits);
    return facts->positions.list.count ||
           (code->compiler == V8_MAGLEV && has_exits && read_calls(&reading));
}
