/* V8's objects, frames and deoptimisation data, in a heap that is damaged before each of two walks.
 */
#include "../unit/runtime/fake_v8.h"
#include "fuzz.h"
#include "runtime/node/frames.h"
#include "runtime/node/v8_source.h"
#include "walking.h"

/* More instance types. Those of strings are V8's own. */
enum {
    WIDE = 0,
    JOINED = 9,
    SLICED = 11,
    FORWARDED = 13,
    BYTECODE = 100,
    FUNCTION,
    FEEDBACK
};

enum {
    TRAMPOLINE = 0x5000,
    BYTECODE_POSITIONS = 16,
    BYTECODE_DATA = 24,
    FUNCTION_SHARED = 24, /* and a feedback vector's */
    STACK_WORDS = 24,
    BYTECODE_KINDS = 8,
};

struct scene {
    struct world world;
    struct node_frames frames;
    struct image anonymous;
    uint64_t registers; /* addresses in the heap, so that they are damaged too */
    uint64_t stack;
};

static const struct problem unnamed = {PROBLEM_UNNAMED, "unnamed", "None."};

static uint8_t *bytes_at(struct world *world, uint64_t address)
{
    return world->space + (address - BASE);
}

static uint64_t add_words(struct world *world, const uint64_t *words, size_t count)
{
    uint64_t address = make(world, MAP, count * V8_WORD) - V8_OBJECT_TAG;
    memcpy(bytes_at(world, address), words, count * V8_WORD);
    return address;
}

static uint64_t add_object(struct world *world, int type, uint64_t first, uint64_t second,
                           uint64_t third)
{
    return add_words(world, (uint64_t[]){world->maps[type], first, second, third}, 4) +
           V8_OBJECT_TAG;
}

static void extend_layout(struct world *world)
{
    static const uint8_t kinds[][2] = {{WIDE, V8_STRING},       {JOINED, V8_STRING},
                                       {SLICED, V8_STRING},     {FORWARDED, V8_STRING},
                                       {BYTECODE, V8_BYTECODE}, {FUNCTION, V8_OTHER},
                                       {FEEDBACK, V8_FEEDBACK}};
    struct v8_layout *more = &world->heap.layout;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        world->maps[kinds[i][0]] = add_object(world, MAP, small(kinds[i][0]), 0, 0);
        more->kinds[kinds[i][0]] = kinds[i][1];
    }
    more->function_shared = FUNCTION_SHARED;
    more->frame_function = -2 * V8_WORD;
    more->wasm_frame_type = 4;
    more->bytecode_data = BYTECODE_DATA;
    more->release.bytecode_positions = BYTECODE_POSITIONS;
    more->release.frame_feedback = -5 * V8_WORD;
}

static uint64_t add_string_of_all_forms(struct world *world)
{
    uint64_t wide = add_object(world, WIDE, small(2), 0x007a20ac, 0);
    uint64_t joined = add_object(world, JOINED, small(5), make_string(world, "a/b"), wide);
    uint64_t sliced = add_object(world, SLICED, small(3), joined, small(1));
    return add_object(world, FORWARDED, small(3), sliced, 0);
}

/* The optimised code, called by an interpreted function. */
static void add_stack(struct scene *scene)
{
    struct world *world = &scene->world;
    uint64_t script = make_script(world, "");
    put(world, script, layout.script_name, add_string_of_all_forms(world));
    uint64_t shared = make_function(world, "caller", script, 1);
    uint64_t bytecode =
        add_object(world, BYTECODE, small(V8_WORD), make_positions(world, true), 0x0405000605);
    put(world, shared, V8_SHARED_DATA, bytecode);
    uint64_t function = add_object(world, FUNCTION, 0, 0, shared);
    uint64_t feedback = add_object(world, FEEDBACK, 0, 0, shared);
    uint64_t frame = BASE + world->used + UINT64_C(9) * V8_WORD;
    uint64_t stack[STACK_WORDS] = {function, script,   frame,  TRAMPOLINE + 1, feedback,  small(25),
                                   bytecode, function, script, frame + 16,     TRAMPOLINE};
    scene->stack = add_words(world, stack, STACK_WORDS);
    uint64_t registers[X86_REGISTER_COUNT] = {[X86_DI] = function,
                                              [X86_R12] = bytecode,
                                              [X86_SP] = scene->stack,
                                              [X86_BP] = scene->stack + UINT64_C(2) * V8_WORD};
    scene->registers = add_words(world, registers, X86_REGISTER_COUNT);
}

static size_t read_process(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct world *world = (void *)((char *)memory - offsetof(struct world, process.memory));
    return read_world(&world->memory, address, bytes, size);
}

static void open_process(struct scene *scene, const char *builtin)
{
    struct process *process = &scene->world.process;
    *process = (struct process){.root = -1, .word_size = V8_WORD, .memory.read = read_process};
    process_map(process, (struct mapping){BASE, BASE + SPACE_SIZE, .image = &scene->anonymous});
    struct code *code = code_new(TRAMPOLINE, CODE_SIZE, builtin, strlen(builtin));
    FUZZ_CHECK(node_label_read(code, "/bin/node"));
    range_map_insert(&process->code, (struct range){TRAMPOLINE, TRAMPOLINE + CODE_SIZE, code});
}

static void open_frames(struct scene *scene)
{
    struct world *world = &scene->world;
    struct node_frames *frames = &scene->frames;
    /* The binary is only compared with those of mappings. */
    *frames = (struct node_frames){.process = &world->process,
                                   .build = {.binary = (struct binary *)scene,
                                             .bytecode_array_slot = -3 * V8_WORD,
                                             .bytecode_offset_slot = -4 * V8_WORD,
                                             .bytecode_header_size = BYTECODE_DATA,
                                             .small_integer_shift = 32},
                                   .finder.heap = &world->heap,
                                   .unnamed = &unnamed};
    for (unsigned i = 0; i < 3 * BYTECODE_KINDS; i++)
        buffer_add_byte(&frames->finder.sizes.table, 1 + i % 2);
}

static enum step step(void *frames, struct walk *walk, const struct place *place)
{
    return node_frames_step(frames, walk, place);
}

static void describe(struct world *world, const struct code *code, uint32_t offset)
{
    struct source_scope scopes[SOURCE_SCOPE_LIMIT];
    struct code_span span = {0};
    size_t count = node_inlining_describe(&world->reader, code, offset, scopes, &span);
    FUZZ_CHECK(!count || (span.start <= offset && offset < span.end && span.end <= code->size));
    for (size_t depth = 0; depth < count; depth++)
        fuzz_use_function(scopes[depth].function);
}

static void sample(struct scene *scene, struct cursor in)
{
    struct world *world = &scene->world;
    uint32_t offset = cursor_u8(&in) % CODE_SIZE;
    put(world, scene->registers + V8_OBJECT_TAG, (size_t)X86_PC * V8_WORD,
        world->code->address + offset);
    fuzz_damage(world->space, SPACE_SIZE, BASE, in);
    finder_tidy(&scene->frames.finder);
    CLEANUP(fuzz_walker_free)
    struct fuzz_walker walker = {
        .request = {.process = &world->process, .step = step, .context = &scene->frames}};
    struct registers registers = fuzz_registers(bytes_at(world, scene->registers));
    struct unwind_result result = fuzz_walk(&walker, &registers, bytes_at(world, scene->stack),
                                            (size_t)STACK_WORDS * V8_WORD);
    for (size_t i = 0; i < result.frame_count; i++) {
        if (result.frames[i].code)
            describe(world, result.frames[i].code, result.frames[i].offset);
    }
    describe(world, world->code, offset);
}

static void ignore_note(struct runtime_host *host, const char *cause, const char *fix)
{
    (void)host, (void)cause, (void)fix;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const builtins[] = {
        "Builtin:InterpreterEntryTrampoline", "Builtin:InterpreterEnterAtBytecode",
        "Builtin:BaselineOutOfLinePrologue", "BytecodeHandler:LdarHandler"};
    struct cursor in = cursor_over(bytes, size);
    uint8_t options = cursor_u8(&in);
    struct scene scene = {.anonymous.path = "//anon"};
    open_world(&scene.world, LABEL, options % 2);
    scene.world.host.note = ignore_note;
    extend_layout(&scene.world);
    add_stack(&scene);
    open_process(&scene, builtins[options / 2 % COUNT_OF(builtins)]);
    open_frames(&scene);
    size_t early = cursor_u8(&in);
    sample(&scene, cursor_take(&in, MIN(early, in.left)));
    sample(&scene, in);
    node_frames_free(&scene.frames);
    process_free(&scene.world.process);
    close_world(&scene.world);
    return 0;
}
