/* HotSpot's code cache, methods, scopes and frames, damaged before each of two rounds. */
#include "../unit/runtime/fake_jvm.h"
#include "base/clock.h"
#include "fuzz.h"
#include "runtime/hotspot/census.h"
#include "runtime/hotspot/compiled.h"
#include "runtime/hotspot/scopes.h"
#include "walking.h"

/* What a walk needs, beyond what the fake has. */
enum {
    HEAP = 0x500,
    QUEUE = 0x600,
    CALL_STUB_RETURN = 0x700,
    REGISTERS = 0x800,
    STACK = 0xa00,
    STACK_WORDS = 32,
    BLOCK_BYTES = 4 * SLOT,
    COMPILED = CODE,
    INTERPRETER = CODE + BLOCK_BYTES,
    ROUTINES = CODE + 2 * BLOCK_BYTES,
    BLOCK_COUNT = 7,
    BODY = SLOT / 2,
    FRAME_COMPLETE_AT = 8,
    CALL_END = 13,
    FIRST_FREE_SYMBOL = 5,
};

/* More words of a block, and of a method. */
enum {
    FRAME_WORDS = SLOT / sizeof(uint64_t),
    FRAME_COMPLETE,
    LEVEL,
    STATE,
    ENTRY_INDEX,
    STUBS_AT,
    DEOPT_AT,
    ORIGINAL_PC,
    DESCS_AT,
    DESCS_END,
    SCOPES_AT,
    METADATA_AT,
    TABLES,
};
enum {
    BYTECODE_SIZE = SIGNATURE_INDEX + 1,
    METHOD_FLAGS,
    BYTECODES
};

/* push rbp; mov rbp, rsp; sub rsp, 16; call; call; leave; pop rsi; mov rsp, rbx; jmp rsi; ret */
static const char instructions[] = "\x55\x48\x89\xe5\x48\x83\xec\x10\xe8\0\0\0\0\xe8\0\0\0\0"
                                   "\xc9\x5e\x48\x89\xdc\xff\xe6\x48\x83\xc4\x10\x5d\xc3";

static void extend_layout(struct layout *layout)
{
    layout->blob_frame_size = word(FRAME_WORDS);
    layout->blob_frame_complete = word(FRAME_COMPLETE);
    layout->level = word(LEVEL);
    layout->state = word(STATE);
    layout->entry_bci = word(ENTRY_INDEX);
    layout->verified_entry = word(ENTRY);
    layout->stub_offset = word(STUBS_AT);
    layout->deopt_offset = word(DEOPT_AT);
    layout->original_pc = word(ORIGINAL_PC);
    layout->pcs_offset = word(DESCS_AT);
    layout->dependencies_offset = word(DESCS_END);
    layout->scopes_offset = word(SCOPES_AT);
    layout->metadata_offset = word(METADATA_AT);
    layout->pc_offset = layout->codelet_size = layout->queue_buffer = layout->space_high = word(0);
    layout->pc_scope = layout->codelet_description = layout->queue_end = word(1);
    layout->pc_desc_bytes = layout->codelet_bytes = 2 * WORD;
    layout->code_size = word(BYTECODE_SIZE);
    layout->method_flags = word(METHOD_FLAGS);
    layout->has_lines_flag = 1;
    layout->const_method_bytes = BYTECODES * WORD;
    layout->interpreter = word(QUEUE / WORD + 2);
    layout->call_stub_return = word(CALL_STUB_RETURN / WORD);
}

/* Its first call is in OTHER_METHOD, which METHOD has inlined. */
static void put_code(struct fake *fake, size_t number, const char *name)
{
    uint64_t block = CODE + number * BLOCK_BYTES;
    put_block(fake, block, "", METHOD);
    put(fake, block, NAME, put_symbol(fake, FIRST_FREE_SYMBOL + number, name) + WORD);
    memcpy(fake->bytes + block + BODY, instructions, sizeof instructions);
    const uint64_t descs = TABLES * WORD;
    const uint64_t scopes = descs + 4 * WORD;
    const uint64_t header[] = {4,        FRAME_COMPLETE_AT, 4,    0,     UINT64_MAX,
                               SLOT - 8, SLOT - 4,          WORD, descs, scopes,
                               scopes,   scopes + WORD};
    const uint64_t tables[] = {CALL_END,         4,      CALL_END + 9, 1,
                               0x03030202020100, METHOD, OTHER_METHOD};
    memcpy(fake->bytes + block + FRAME_WORDS * WORD, header, sizeof header);
    if (number == 0)
        memcpy(fake->bytes + block + descs, tables, sizeof tables);
}

/* Compiled code, called by the same, called by the interpreter, called by the call stub. */
static void put_stack(struct fake *fake)
{
    const uint64_t frame = STACK + 18 * WORD;
    const uint64_t entered = ROUTINES + BODY + CALL_END;
    PUT_WORDS(fake, STACK + 2 * WORD, frame, COMPILED + BODY + CALL_END);
    PUT_WORDS(fake, STACK + 6 * WORD, frame, INTERPRETER + BODY + SLOT / 4);
    PUT_WORDS(fake, frame - 8 * WORD, METHOD + BYTECODES * WORD + 1, 1);
    PUT_WORDS(fake, frame - 3 * WORD, METHOD, 1, frame + 2 * WORD, frame + 6 * WORD, entered);
    put(fake, CALL_STUB_RETURN, 0, entered);
    for (size_t number = 0; number < X86_REGISTER_COUNT; number++)
        put(fake, REGISTERS, number, number == X86_BX ? METHOD : frame);
    put(fake, REGISTERS, X86_SP, STACK);
}

static void furnish(struct fake *fake)
{
    static const char *const names[BLOCK_COUNT] = {
        "nmethod",          "Interpreter",        "StubRoutines", "native nmethod",
        "I2C/C2I adapters", "DeoptimizationBlob", "resolve_call"};
    extend_layout(&fake->jvm.layout);
    fake->process.word_size = WORD;
    fake->jvm.code_cache->heaps[0].address = HEAP;
    put(fake, HEAP, 0, CODE + BLOCK_COUNT * BLOCK_BYTES);
    for (size_t number = 0; number < BLOCK_COUNT; number++)
        put_code(fake, number, names[number]);
    uint64_t entry = put_symbol(fake, FIRST_FREE_SYMBOL + BLOCK_COUNT, "method entry point") + WORD;
    PUT_WORDS(fake, QUEUE, INTERPRETER + BODY, BODY, QUEUE);
    PUT_WORDS(fake, INTERPRETER + BODY, BODY, entry);
    memcpy(fake->bytes + INTERPRETER + BODY + 2 * WORD, instructions, sizeof instructions);
    PUT_WORDS(fake, METHOD + BYTECODE_SIZE * WORD, WORD, 1, 1, 0x0905ff0a03);
    put(fake, POOL, ENTRIES + 1, put_symbol(fake, 1, "([ILa/B$1;)V"));
    put_stack(fake);
    count_classes(fake, 2, 1);
}

static enum step step(void *context, struct walk *walk, const struct place *place)
{
    struct jvm *jvm = context;
    if (!code_cache_heap(jvm->code_cache, place->address))
        return STEP_DECLINED;
    struct blob *blob = code_cache_find(jvm, place->address, walk->time);
    if (!blob)
        return turnover_end_walk(walk, place->address);
    if (blob->header.method)
        return compiled_step(jvm, walk, blob, place->address);
    if (blob->kind == BLOB_INTERPRETER)
        return interpreter_step(jvm, walk, blob, place->address);
    return stub_step(jvm, walk, blob, place->address);
}

static void describe(struct jvm *jvm, const struct frame *frame)
{
    struct blob *blob = frame->code ? code_cache_owner(jvm->code_cache, frame->code) : NULL;
    if (!blob)
        return;
    struct scope_site site = blob_scope_at(jvm, blob, frame->offset);
    FUZZ_CHECK(site.span.start <= frame->offset && frame->offset < site.span.end);
    for (const struct inlined_scope *scope = site.scope; scope; scope = scope->caller) {
        FUZZ_CHECK(scope->depth >= 1 && scope->depth <= SOURCE_SCOPE_LIMIT);
        fuzz_use_function(scope->function);
    }
}

static void play_round(struct fake *fake, struct cursor in)
{
    struct jvm *jvm = &fake->jvm;
    uint64_t block = CODE + (uint64_t)(cursor_u8(&in) % BLOCK_COUNT) * BLOCK_BYTES;
    put(fake, REGISTERS, X86_PC, block + BODY + cursor_u8(&in) % BODY);
    bool has_census = cursor_u8(&in) % 2;
    fuzz_damage(fake->bytes, CODE + BLOCK_COUNT * BLOCK_BYTES, 0, in);
    remote_begin_round(&jvm->remote);
    code_cache_begin_round(jvm);
    methods_begin_round(jvm->methods);
    turnover_poll(jvm);
    if (has_census) {
        struct census *census = census_new();
        census_poll(census, jvm, clock_now());
        census_free(census);
    }
    CLEANUP(fuzz_walker_free)
    struct fuzz_walker walker = {
        .request = {.process = &fake->process, .step = step, .context = jvm}};
    struct registers registers = fuzz_registers(fake->bytes + REGISTERS);
    struct unwind_result result =
        fuzz_walk(&walker, &registers, fake->bytes + STACK, STACK_WORDS * WORD);
    for (size_t i = 0; i < result.frame_count; i++)
        describe(jvm, &result.frames[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    void *state;
    open_fake(&state);
    struct fake *fake = state;
    furnish(fake);
    if (cursor_u8(&in) % 2)
        fake->jvm.layout.version = 8;
    size_t early = cursor_u8(&in);
    play_round(fake, cursor_take(&in, MIN(early, in.left)));
    play_round(fake, in);
    close_fake(&state);
    return 0;
}
