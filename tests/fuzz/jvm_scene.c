#include "jvm_scene.h"

#include "base/clock.h"

enum {
    COMPILED = CODE,
    INTERPRETER = CODE + BLOCK_BYTES,
    ROUTINES = CODE + 2 * BLOCK_BYTES,
    FRAME_COMPLETE_AT = 8,
    CALL_END = 13,
    FIRST_FREE_SYMBOL = 5,
    VERSION = 21,
    COUNTERS_HEAD_BYTES = 32,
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
    IMMUTABLE_DATA,
    MUTABLE_DATA,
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

/* A blob starts after its block's first word. */
#define IN_BLOB(index) (((index)-1) * WORD)

static const struct described rows[] = {
    {"Abstract_VM_Version::_s_vm_release", STATICS},
    {"Abstract_VM_Version::_vm_major_version", STATICS + WORD},
    {"PerfMemory::_start", STATICS + 2 * WORD},
    {"JVMFlag::flags", STATICS + 3 * WORD},
    {"JVMFlag::numFlags", STATICS + 4 * WORD},
    {"JVMFlag::_name", 0},
    {"JVMFlag::_addr", WORD},
    {"JVMFlag::_flags", 2 * WORD},
    {"Universe::_collectedHeap", HEAP_POINTER},
    {"CollectedHeap::_total_collections", 0},
    {"JvmtiExport::_can_hotswap_or_post_breakpoint", MAY_HOTSWAP},
    {"StubRoutines::_call_stub_return_address", CALL_STUB_RETURN},
    {"GrowableArrayBase::_len", 0},
    {"GrowableArray<int>::_data", WORD},
    {"CodeHeap::_memory", 0},
    {"CodeHeap::_segmap", 3 * WORD},
    {"CodeHeap::_log2_segment_size", 5 * WORD},
    {"VirtualSpace::_high", 0},
    {"VirtualSpace::_low", WORD},
    {"VirtualSpace::_high_boundary", 2 * WORD},
    {"HeapBlock::Header::_used", USED *WORD},
    {"CodeBlob::_name", IN_BLOB(NAME)},
    {"CodeBlob::_size", IN_BLOB(SIZE)},
    {"CodeBlob::_frame_size", IN_BLOB(FRAME_WORDS)},
    {"CodeBlob::_frame_complete_offset", IN_BLOB(FRAME_COMPLETE)},
    {"CodeBlob::_code_begin", IN_BLOB(CODE_START)},
    {"CodeBlob::_code_end", IN_BLOB(CODE_END)},
    {"nmethod::_method", IN_BLOB(OWNER)},
    {"nmethod::_compile_id", IN_BLOB(LEVEL)},
    {"nmethod::_comp_level", IN_BLOB(LEVEL)},
    {"nmethod::_state", IN_BLOB(STATE)},
    {"nmethod::_entry_bci", IN_BLOB(ENTRY_INDEX)},
    {"nmethod::_orig_pc_offset", IN_BLOB(ORIGINAL_PC)},
    {"nmethod::_osr_entry_point", IN_BLOB(ENTRY)},
    {"nmethod::_verified_entry_point", IN_BLOB(ENTRY)},
    {"nmethod::_stub_offset", IN_BLOB(STUBS_AT)},
    {"nmethod::_deopt_handler_offset", IN_BLOB(DEOPT_AT)},
    {"nmethod::_scopes_pcs_offset", IN_BLOB(DESCS_AT)},
    {"nmethod::_dependencies_offset", IN_BLOB(DESCS_END)},
    {"nmethod::_scopes_data_offset", IN_BLOB(SCOPES_AT)},
    {"nmethod::_metadata_offset", IN_BLOB(METADATA_AT)},
    {"PcDesc::_pc_offset", 0},
    {"PcDesc::_scope_decode_offset", WORD},
    {"Method::_constMethod", FIXED_PART *WORD},
    {"ConstMethod::_constants", CONSTANTS *WORD},
    {"ConstMethod::_code_size", BYTECODE_SIZE *WORD},
    {"ConstMethod::_name_index", NAME_INDEX *WORD},
    {"ConstMethod::_signature_index", SIGNATURE_INDEX *WORD},
    {"ConstMethod::_flags", METHOD_FLAGS *WORD},
    {"ConstantPool::_pool_holder", HOLDER *WORD},
    {"ConstantPool::_length", LENGTH *WORD},
    {"ConstantPool::_source_file_name_index", ENTRIES *WORD},
    {"Klass::_name", 0},
    {"Symbol::_length", 0},
    {"Symbol::_body", WORD},
    {"AbstractInterpreter::_code", QUEUE + 2 * WORD},
    {"StubQueue::_stub_buffer", 0},
    {"StubQueue::_queue_end", WORD},
    {"StubQueue::_queue_begin", 3 * WORD},
    {"InterpreterCodelet::_size", 0},
    {"InterpreterCodelet::_description", WORD},
    {"CompilerThread::_env", 0},
    {"ciEnv::_task", WORD},
    {"CompileTask::_method", 2 * WORD},
    {"CompileTask::_comp_level", 3 * WORD},
    {"CompileTask::_compile_id", 4 * WORD},
    {"sizeof HeapBlock", WORD},
    {"sizeof PcDesc", 2 * WORD},
    {"sizeof ConstMethod", BYTECODES *WORD},
    {"sizeof ConstantPool", ENTRIES *WORD},
    {"sizeof InterpreterCodelet", 2 * WORD},
    {"sizeof JVMFlag", 4 * WORD},
    {"value ConstMethod::_has_linenumber_table", 1},
};

static void describe(uint8_t description[DESCRIPTION_BYTES], unsigned form)
{
    const struct described further[] = {
        {form & JVM_IS_OLD ? "CodeCache::_heap" : "CodeCache::_heaps",
         HEAP + (form & JVM_IS_OLD ? 6 : 9) * WORD},
        {"nmethod::_immutable_data", IN_BLOB(IMMUTABLE_DATA)},
        {"CodeBlob::_mutable_data", IN_BLOB(MUTABLE_DATA)},
    };
    struct described all[COUNT_OF(rows) + COUNT_OF(further)];
    memcpy(all, rows, sizeof rows);
    memcpy(all + COUNT_OF(rows), further, sizeof further);
    jvm_describe(description, all,
                 form & JVM_HAS_OUTER_TABLES ? COUNT_OF(all) : COUNT_OF(rows) + 1);
}

/* Its first call is in OTHER_METHOD, which METHOD has inlined. */
static void put_code(struct fake *fake, size_t number, const char *name)
{
    uint64_t block = CODE + number * BLOCK_BYTES;
    put_block(fake, block, "", METHOD);
    put(fake, block, NAME, put_symbol(fake, FIRST_FREE_SYMBOL + number, name) + WORD);
    memcpy(fake->bytes + block + BODY, instructions, sizeof instructions);
    const uint64_t blob = block + WORD;
    const uint64_t stubs = SLOT - 2 * WORD;
    const uint64_t descs = IN_BLOB(TABLES);
    const uint64_t scopes = descs + 4 * WORD;
    PUT_WORDS(fake, block + FRAME_WORDS * WORD, 4, FRAME_COMPLETE_AT, 4, 0, UINT64_MAX, stubs,
              stubs + 4, WORD, descs, scopes, scopes, scopes + WORD, blob, blob + scopes + WORD);
    if (number == 0)
        PUT_WORDS(fake, blob + descs, CALL_END, 4, CALL_END + 9, 1, 0x03030202020100, METHOD,
                  OTHER_METHOD);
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

/* The last of the heap's words are the two ways to it: a pointer, and a list. */
static void put_statics(struct fake *fake, unsigned form)
{
    const uint64_t symbol = FIRST_FREE_SYMBOL + BLOCK_COUNT + 1;
    const uint64_t flag = STATICS + 5 * WORD;
    PUT_WORDS(fake, STATICS, put_symbol(fake, symbol, "25.402-b06") + WORD, VERSION, ALL_COUNTERS,
              flag, 1, put_symbol(fake, symbol + 1, "DebugNonSafepoints") + WORD, flag + 3 * WORD,
              0, !!(form & JVM_HAS_DENSE_SCOPES));
    PUT_WORDS(fake, HEAP, CODE_LIMIT, CODE, MEMORY_BYTES, 0, SEGMENT_MAP, __builtin_ctz(SLOT), HEAP,
              1, HEAP + 6 * WORD, HEAP + 7 * WORD);
    PUT_WORDS(fake, COMPILER_THREAD, COMPILER_THREAD, COMPILER_THREAD, METHOD, 4);
}

static const char *const counter_names[] = {
    "java.cls.unloadedClasses",
    "java.cls.loadedClasses",
    "sun.rt.createVmEndTime",
    "sun.ci.totalCompiles",
    "sun.gc.collector.0.name",
    "sun.gc.collector.0.invocations",
    "sun.gc.collector.0.time",
    "sun.gc.collector.0.lastEntryTime",
    "sun.gc.collector.0.lastExitTime",
    "sun.gc.generation.0.capacity",
    "java.ci.totalTime",
};

struct counter {
    uint32_t length, name_at, room, type, value_at;
    char name[36];
    uint64_t value;
};

static void put_growing_counters(struct fake *fake)
{
    const uint32_t size = COUNTERS_HEAD_BYTES + COUNT_OF(counter_names) * sizeof(struct counter);
    const uint32_t head[] = {0xc0c0feca, 0x201, size, 0, 0, 0, COUNTERS_HEAD_BYTES, 0};
    memcpy(fake->bytes + ALL_COUNTERS, head, sizeof head);
    for (size_t i = 0; i < COUNT_OF(counter_names); i++) {
        struct counter counter = {sizeof counter, offsetof(struct counter, name), .type = 'J',
                                  .value_at = offsetof(struct counter, value), .value = 1};
        memcpy(counter.name, counter_names[i], strlen(counter_names[i]));
        memcpy(fake->bytes + ALL_COUNTERS + sizeof head + i * sizeof counter, &counter,
               sizeof counter);
    }
}

void jvm_scene_advance(struct fake *fake, uint64_t round)
{
    for (size_t i = 0; i < COUNT_OF(counter_names); i++) {
        uint64_t end = ALL_COUNTERS + COUNTERS_HEAD_BYTES + (i + 1) * sizeof(struct counter);
        uint64_t value;
        memcpy(&value, fake->bytes + end - WORD, WORD);
        put(fake, end - WORD, 0, value + (i + 1 < COUNT_OF(counter_names) ? i : SECOND));
    }
    put(fake, COMPILER_THREAD, 4, 1 + round / 2);
}

void jvm_scene_furnish(struct fake *fake, uint8_t description[DESCRIPTION_BYTES], unsigned form)
{
    static const char *const names[BLOCK_COUNT] = {
        "nmethod",          "Interpreter",        "StubRoutines", "native nmethod",
        "I2C/C2I adapters", "DeoptimizationBlob", "resolve_call"};
    describe(description, form);
    for (size_t number = 0; number < BLOCK_COUNT; number++)
        put_code(fake, number, names[number]);
    uint64_t entry = put_symbol(fake, FIRST_FREE_SYMBOL + BLOCK_COUNT, "method entry point") + WORD;
    PUT_WORDS(fake, QUEUE, INTERPRETER + BODY, BODY, QUEUE);
    PUT_WORDS(fake, INTERPRETER + BODY, BODY, entry);
    memcpy(fake->bytes + INTERPRETER + BODY + 2 * WORD, instructions, sizeof instructions);
    PUT_WORDS(fake, METHOD + BYTECODE_SIZE * WORD, WORD, 1, 1, 0x0905ff0a03);
    put(fake, POOL, ENTRIES + 1, put_symbol(fake, 1, "([ILa/B$1;)V"));
    put_stack(fake);
    put_statics(fake, form);
    put_growing_counters(fake);
}
