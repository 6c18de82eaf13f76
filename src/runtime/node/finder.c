#include "runtime/node/finder.h"

#include "base/clock.h"
#include "base/file.h"
#include "runtime/node/launch.h"
#include "runtime/node/seal.h"

#define FUNCTION_REGISTER X86_DI
/* Below the saved rbp: the context, which is tagged, or else twice the frame's type. */
#define CONTEXT_SLOT (-8)
#define FEEDBACK_SHARED 24
#define FRAME_BYTES_LIMIT MIB
#define PAGE_BYTES 4096
#define BARREN_TIME SECOND
#define BARREN_LIMIT 4096
#define SIGHTING_BYTES_LIMIT (64 * MIB)
#define SIGHTING_OVERHEAD KIB
/* Bytecode does not point to its function, and what is left of a dead one may still point to it. */
#define UNVOUCHED_TIME (250 * MILLISECOND)

static const struct problem moved = {
    PROBLEM_UNNAMED, "V8's collector moved or freed a function before it could be read",
    "None is needed while this is rare. Otherwise start the program with `jitsight record`."};
static const struct problem ended = {PROBLEM_UNNAMED,
                                     "Node ended before the last functions could be read",
                                     "None is needed for a few samples."};
static const struct problem outside_heap = {
    PROBLEM_UNNAMED, "WebAssembly and V8's stubs have no names after an attach", NODE_LAUNCH_FIX};

struct sighting {
    struct code *code;
    struct seal seal;
    uint64_t shared;     /* 0 for a regular expression */
    uint64_t first_seen; /* it was there at this time, */
    uint64_t last_seen;  /* and still at this */
    uint64_t function;   /* the JSFunction of the last frame that vouched for it */
    uint64_t vouched_at;
};

/* What was found at an address. One of the two is 0. */
struct suspect {
    uint64_t bytecode;
    struct v8_code code;
};

static uint64_t frame_slot(struct walk *walk, int offset)
{
    uint64_t address = walk->registers.value[X86_BP] + offset;
    uint64_t word = 0;
    bool is_filled = registers_has(&walk->registers, X86_BP) &&
                     address - walk->registers.value[X86_SP] < FRAME_BYTES_LIMIT &&
                     walk_read(walk, address, &word);
    return is_filled ? word : 0;
}

static bool frame_is_javascript(struct walk *walk)
{
    return frame_slot(walk, CONTEXT_SLOT) & V8_OBJECT_TAG;
}

static bool owns(struct v8_heap *heap, uint64_t shared, const struct suspect *suspect)
{
    uint64_t bytecode = suspect->bytecode ? suspect->bytecode : suspect->code.bytecode;
    return shared && (bytecode ? v8_shared_bytecode(heap, shared) == bytecode
                               : shared == suspect->code.shared);
}

/*
 * The SharedFunctionInfo by which the frame vouches for the suspect, or 0. A young JSFunction is
 * soon moved, and later overwritten; a feedback vector is old. Until a frame is made, the function
 * is in a register.
 */
static uint64_t find_voucher(struct v8_heap *heap, struct walk *walk, const struct suspect *suspect,
                             uint64_t *function)
{
    const struct v8_layout *layout = &heap->layout;
    *function = frame_slot(walk, layout->frame_function);
    uint64_t shared = v8_field(heap, *function, layout->function_shared, V8_SHARED);
    if (owns(heap, shared, suspect))
        return shared;
    uint64_t feedback = frame_slot(walk, layout->release.frame_feedback);
    shared = v8_kind_of(heap, feedback) == V8_FEEDBACK
                 ? v8_field(heap, feedback, FEEDBACK_SHARED, V8_SHARED)
                 : 0;
    if (owns(heap, shared, suspect))
        return shared;
    if (!walk->interrupted || !registers_has(&walk->registers, FUNCTION_REGISTER))
        return 0;
    *function = walk->registers.value[FUNCTION_REGISTER];
    shared = v8_field(heap, *function, layout->function_shared, V8_SHARED);
    return owns(heap, shared, suspect) ? shared : 0;
}

static bool is_still_there(struct finder *finder, struct sighting *sighting, uint64_t time)
{
    if (sighting->last_seen >= time)
        return true;
    uint64_t now = clock_now();
    if (!seal_holds(&sighting->seal, finder->heap))
        return false;
    sighting->last_seen = now;
    return true;
}

static size_t bytes_of(const struct code *code)
{
    return SIGHTING_OVERHEAD + code->size + code->lines.capacity * sizeof *code->lines.items;
}

static void forget(struct finder *finder, uint64_t start, uint64_t end)
{
    for (struct range taken; range_map_take(&finder->sightings, start, end, &taken);) {
        AUTO_FREE struct sighting *sighting = taken.value;
        finder->bytes -= bytes_of(sighting->code);
        vector_push(&finder->retired, sighting->code);
    }
}

static bool is_unchanged(struct v8_heap *heap, const struct suspect *suspect)
{
    struct v8_code again;
    if (suspect->bytecode)
        return v8_kind_of(heap, suspect->bytecode) == V8_BYTECODE;
    return v8_code_at(heap, suspect->code.start, &again) && again.object == suspect->code.object &&
           again.size == suspect->code.size && again.shared == suspect->code.shared &&
           again.bytecode == suspect->code.bytecode && again.positions == suspect->code.positions;
}

/* All is read between the making of the seal and a check of it. */
static struct sighting *sight(struct finder *finder, const struct suspect *suspect, uint64_t shared)
{
    struct v8_heap *heap = finder->heap;
    struct sighting made = {.shared = shared};
    seal_function(&made.seal, heap, shared);
    if (suspect->bytecode)
        seal_bytecode(&made.seal, heap, suspect->bytecode);
    else
        seal_code(&made.seal, heap, &suspect->code);
    made.first_seen = made.last_seen = clock_now();
    if (!is_unchanged(heap, suspect) || (shared && !owns(heap, shared, suspect)))
        return NULL;
    made.code = suspect->bytecode
                    ? found_bytecode(heap, suspect->bytecode, shared)
                    : found_machine_code(heap, &finder->sizes, &suspect->code, shared);
    if (!made.code)
        return NULL;
    if (!seal_holds(&made.seal, heap)) {
        code_release(made.code);
        return NULL;
    }
    struct range range = {made.code->address, made.code->address + made.code->size,
                          bytes_copy(&made, sizeof made)};
    forget(finder, range.start, range.end);
    range_map_insert(&finder->sightings, range);
    finder->bytes += bytes_of(made.code);
    return range.value;
}

static struct sighting *sighting_at(const struct finder *finder, uint64_t address)
{
    const struct range *range = range_map_find(&finder->sightings, address);
    return range ? range->value : NULL;
}

static bool has_same_function(const struct finder *finder, struct walk *walk,
                              const struct sighting *sighting)
{
    return sighting && sighting->function &&
           sighting->function == frame_slot(walk, finder->heap->layout.frame_function);
}

static bool runs_again(struct finder *finder, struct walk *walk, struct sighting *earlier)
{
    if (!has_same_function(finder, walk, earlier) || !is_still_there(finder, earlier, walk->time))
        return false;
    earlier->vouched_at = walk->time;
    return true;
}

/* The next walk must try again, and not take its outer frames from this one. */
static struct finding give_up(struct finder *finder, struct walk *walk)
{
    uint8_t byte = 0;
    walk->process->epoch++;
    bool lives = memory_read(finder->heap->memory, walk->registers.value[X86_SP], &byte, 1);
    return (struct finding){.problem = lives ? &moved : &ended};
}

/* Nothing else has been seen there, and the frame has the very function that ran it before. */
static struct finding fall_back(struct finder *finder, struct walk *walk, struct sighting *earlier)
{
    return has_same_function(finder, walk, earlier) ? (struct finding){.code = earlier->code}
                                                    : give_up(finder, walk);
}

/* `earlier` starts where the suspect does, or is NULL. */
static struct finding judge(struct finder *finder, struct walk *walk, const struct suspect *suspect,
                            struct sighting *earlier)
{
    uint64_t function = 0;
    uint64_t voucher = find_voucher(finder->heap, walk, suspect, &function);
    bool is_regexp = !suspect->bytecode && suspect->code.compiler == V8_NO_JAVASCRIPT;
    uint64_t shared = voucher ? voucher : suspect->code.shared;
    bool is_known = earlier && (!shared || shared == earlier->shared) &&
                    is_still_there(finder, earlier, walk->time);
    struct sighting *sighting = is_known              ? earlier
                                : shared || is_regexp ? sight(finder, suspect, shared)
                                                      : NULL;
    if (!sighting)
        return fall_back(finder, walk, earlier);
    if (voucher) {
        sighting->function = function;
        sighting->vouched_at = walk->time;
    }
    bool names_its_owner = suspect->code.shared || is_regexp;
    bool was_there = sighting->first_seen <= walk->time &&
                     (names_its_owner || walk->time <= sighting->vouched_at + UNVOUCHED_TIME);
    if (voucher || was_there || (is_regexp && !frame_is_javascript(walk)))
        return (struct finding){.code = sighting->code};
    return give_up(finder, walk);
}

struct finding finder_bytecode(struct finder *finder, struct walk *walk, uint64_t bytecode)
{
    uint64_t start = bytecode - V8_OBJECT_TAG + finder->heap->layout.bytecode_data;
    struct sighting *earlier = sighting_at(finder, start);
    if (earlier && (earlier->code->address != start || !(earlier->code->flags & CODE_BYTECODE)))
        earlier = NULL;
    if (runs_again(finder, walk, earlier))
        return (struct finding){.code = earlier->code};
    return judge(finder, walk, &(struct suspect){.bytecode = bytecode}, earlier);
}

/* A search that finds nothing is a long one. */
static bool search(struct finder *finder, struct walk *walk, uint64_t address, struct v8_code *code)
{
    uint64_t page = address / PAGE_BYTES;
    if (walk->time < map_get(&finder->barren, page) && !frame_is_javascript(walk))
        return false;
    enum v8_search result = v8_code_around(finder->heap, address, code);
    if (result == V8_SEARCH_NO_HEAP)
        map_put(&finder->barren, page, walk->time + BARREN_TIME);
    return result == V8_SEARCH_FOUND;
}

struct finding finder_machine_code(struct finder *finder, struct walk *walk, uint64_t address)
{
    struct sighting *earlier = sighting_at(finder, address);
    if (earlier && earlier->code->flags & CODE_BYTECODE)
        earlier = NULL;
    if (runs_again(finder, walk, earlier))
        return (struct finding){.code = earlier->code};
    struct suspect suspect = {0};
    uint8_t byte = 0;
    if (!search(finder, walk, address, &suspect.code)) {
        if (frame_slot(walk, CONTEXT_SLOT) == (uint64_t)finder->heap->layout.wasm_frame_type << 1)
            return (struct finding){.problem = &outside_heap};
        bool was_ours = earlier || !memory_read(finder->heap->memory, address, &byte, 1);
        return was_ours ? fall_back(finder, walk, earlier) : (struct finding){0};
    }
    if (suspect.code.compiler == V8_NO_JAVASCRIPT &&
        (int)suspect.code.kind != finder->heap->layout.release.regexp_kind)
        return (struct finding){.problem = &outside_heap};
    if (earlier && earlier->code->address != suspect.code.start)
        earlier = NULL;
    return judge(finder, walk, &suspect, earlier);
}

const struct problem *finder_explain_caller(struct finder *finder, struct walk *walk)
{
    return frame_is_javascript(walk) ? give_up(finder, walk).problem : &outside_heap;
}

bool finder_owns_problem(const struct problem *problem)
{
    return problem == &moved || problem == &ended || problem == &outside_heap;
}

void finder_tidy(struct finder *finder)
{
    if (finder->bytes > SIGHTING_BYTES_LIMIT)
        forget(finder, 0, UINT64_MAX);
    if (finder->barren.count > BARREN_LIMIT)
        map_free(&finder->barren);
    vector_each (code, &finder->retired)
        code_release(*code);
    finder->retired.count = 0;
}

void finder_free(struct finder *finder)
{
    forget(finder, 0, UINT64_MAX);
    finder_tidy(finder);
    vector_free(&finder->retired);
    range_map_free(&finder->sightings);
    map_free(&finder->barren);
    buffer_free(&finder->sizes.table);
}
