/* The sound memories of LuaJIT, PHP, Erlang and JavaScriptCore, each with its samples. */
#include "runtime/erlang/erlang.h"
#include "runtime/jsc/jsc.h"
#include "runtime/luajit/luajit.h"
#include "runtime/php/php.h"
#include "vm_scene.h"

#define PUT_WORDS(scene, offset, ...) \
    memcpy((scene)->bytes + (offset), (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))
#define PUT_BYTES(scene, offset, literal) \
    memcpy((scene)->bytes + (offset), literal, sizeof(literal) - 1)
#define HALVES(low, high) ((low) | (uint64_t)(high) << 32)
#define RETURN_TO(function) (LIBRARY + (function) + CALL_BYTES)

#define PIECE 0x40 /* the room for one piece of code */
#define OBJECT(number) (OBJECTS + 0x1200 + (number)*0x100)
#define CODE_AT(number) (JIT_CODE + (number)*PIECE)

/* The second word of a Lua object. */
#define LUA_TYPE(type) ((type) << 8)

static void put_lua_function(struct vm_scene *scene, uint64_t prototype, uint64_t chunk)
{
    const uint64_t constants = BASE + prototype + 120;
    PUT_WORDS(scene, prototype, 0, HALVES(LUA_TYPE(7), 3), 0, 0, constants, 0, 0, 128, BASE + chunk,
              HALVES(5, 4), constants, 0, 0, 0, 0, 0x0201);
    PUT_WORDS(scene, chunk + WORD, LUA_TYPE(4));
    PUT_BYTES(scene, chunk + 3 * WORD, "@a.lua");
}

/* In the interpreter and in its subroutine, in a trace, and at two stages of leaving that. */
static void furnish_luajit(struct vm_scene *scene)
{
    const uint64_t thread = OBJECTS;
    const uint64_t global = thread + 0x60;
    const uint64_t prototype = OBJECT(2);
    const uint64_t bytecode = BASE + prototype + 108;
    const uint64_t below_trace = VM_STACK - 32;
    const uint64_t saved = below_trace - 256;
    PUT_WORDS(scene, thread, 0, LUA_TYPE(6), BASE + global);
    PUT_WORDS(scene, global + 8 * WORD, BASE + OBJECT(0), HALVES(2, 8));
    PUT_WORDS(scene, OBJECT(0), 0, BASE + OBJECT(1));
    PUT_WORDS(scene, OBJECT(1), 0, LUA_TYPE(9), 0, 0, 0, 0, 0, 0, BASE + prototype, bytecode,
              HALVES(0, 12), BASE + CODE_AT(0), HALVES(0, 16 << 16), 1);
    put_lua_function(scene, prototype, OBJECT(3));
    PUT_BYTES(scene, CODE_AT(0), "\x48\x83\xec\x10\x90\x90\x90\x48\x83\xc4\x10\xc3");
    PUT_BYTES(scene, CODE_AT(1), "\x6a\x01\xeb\x00");
    PUT_WORDS(scene, VM_STACK - WORD, RETURN_TO(INTERPRETER), 0, 0, BASE + thread);
    PUT_WORDS(scene, VM_STACK + INTERPRETER_FRAME_BYTES - WORD, RETURN_TO(OUTERMOST));
    PUT_WORDS(scene, saved + 160, BASE + below_trace);
    const uint64_t places[][2] = {
        {LIBRARY + INTERPRETER, VM_STACK},    {RETURN_TO(INTERPRETER), VM_STACK - WORD},
        {BASE + CODE_AT(0) + 5, below_trace}, {BASE + CODE_AT(1), below_trace},
        {LIBRARY + INTERPRETER, saved},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        vm_scene_add_sample(
            scene, (struct vm_sample){places[i][0], BASE + places[i][1], .bx = bytecode + 4,
                                      .r14 = BASE + global + 0x400, .r15 = BASE + prototype + 120});
}

/* In code of each kind, and in code without a name. */
static void furnish_php(struct vm_scene *scene)
{
    static const char *const labels[] = {"TRACE-1$/a.php$12", "JIT$$trace_exit_0", "JIT$$called",
                                         "JIT$$trace_exit"};
    for (size_t i = 0; i <= COUNT_OF(labels); i++) {
        PUT_BYTES(scene, CODE_AT(i), "\xe8\0\0\0\0\x6a\x01\x48\x83\xec\x10\x48\x83\xc4\x18\xc3");
        if (i < COUNT_OF(labels))
            vm_scene_add_code(scene, CODE_AT(i), PIECE, labels[i]);
        vm_scene_add_sample(scene, (struct vm_sample){.pc = BASE + CODE_AT(i),
                                                      .sp = BASE + VM_STACK - (i % 4 ? WORD : 0)});
    }
    PUT_WORDS(scene, VM_STACK - WORD, BASE + CODE_AT(0) + CALL_BYTES);
    PUT_WORDS(scene, VM_STACK + INTERPRETER_FRAME_BYTES - WORD, RETURN_TO(OUTERMOST));
}

static void add_erlang_name(struct buffer *module, const char *name, size_t padding)
{
    uint16_t size = strlen(name) + 1;
    buffer_add(module, &size, sizeof size);
    buffer_add(module, name, size);
    buffer_add(module, &(uint64_t){0}, padding);
}

/* The list at OBJECTS has one module, with a piece of code for each label. */
static void put_erlang_module(struct vm_scene *scene, const char *const *labels, uint32_t count)
{
    CLEANUP(buffer_free) struct buffer module = {0};
    const uint64_t head[] = {1, BASE + JIT_CODE, HALVES(count, count * PIECE)};
    buffer_add(&module, head, sizeof head);
    add_erlang_name(&module, "m", 6);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t range[] = {i * PIECE, (i + 1) * PIECE, 0};
        buffer_add(&module, range, sizeof range);
        add_erlang_name(&module, labels[i], 2);
    }
    PUT_WORDS(scene, OBJECTS, HALVES(1, 1), 0, BASE + OBJECTS + 4 * WORD, 0, 0, 0, BASE + OBJECT(4),
              module.size);
    memcpy(scene->bytes + OBJECT(4), module.bytes, module.size);
}

/* In C below each of the first four pieces, and in a function and a prologue themselves. */
static void furnish_erlang(struct vm_scene *scene)
{
    static const char *const labels[] = {"m:f/2",
                                         "m:g/0",
                                         "global::process_main",
                                         "global::call_light_bif_shared",
                                         "m:h/0-CodeInfoPrologue",
                                         "erts_beamasm:normal_exit/0"};
    const uint64_t process = OBJECT(0);
    const uint64_t scheduler = OBJECT(1);
    const uint64_t own_stack = OBJECT(2);
    const uint64_t call_end = 12;
    const uint64_t term = 0x3b;
    put_erlang_module(scene, labels, COUNT_OF(labels));
    /* Room for two terms; to the scheduler's stack; a call; back by the process, or by rbp. */
    PUT_BYTES(scene, CODE_AT(0), "\x48\x83\xec\x10\x90\x90\x90\xe8\0\0\0\0\x49\x8b\x65\x10\xc3");
    PUT_BYTES(scene, CODE_AT(1), "\x48\x89\xe5\x90\x90\x90\x90\xe8\0\0\0\0\x48\x89\xec\xc3");
    PUT_BYTES(scene, CODE_AT(2), "\x48\x83\xec\x40\x90\x90\x90\xe8\0\0\0\0\xc3");
    PUT_BYTES(scene, CODE_AT(3), "\x48\x89\x53\x08\x90\x90\x90\xe8\0\0\0\0\xc3");
    PUT_WORDS(scene, process, term, BASE + scheduler, BASE + own_stack);
    PUT_WORDS(scene, scheduler, BASE + VM_STACK + WORD, term, BASE + process);
    PUT_WORDS(scene, own_stack, term, term, BASE + CODE_AT(1) + call_end, BASE + CODE_AT(5) + 4);
    PUT_WORDS(scene, VM_STACK + 6 * WORD, BASE + CODE_AT(0) + call_end);
    PUT_WORDS(scene, VM_STACK + 12 * WORD, RETURN_TO(OUTERMOST));
    struct vm_sample sample = {LIBRARY + LEAF, .bp = BASE + own_stack + 3 * WORD,
                               .bx = BASE + VM_STACK + 5 * WORD, .r13 = BASE + process};
    for (size_t i = 0; i < 4; i++) {
        PUT_WORDS(scene, VM_STACK - i * WORD, BASE + CODE_AT(i) + call_end);
        sample.sp = BASE + VM_STACK - i * WORD;
        vm_scene_add_sample(scene, sample);
    }
    sample.sp = BASE + own_stack;
    for (size_t piece = 0; piece <= 4; piece += 4) {
        sample.pc = BASE + CODE_AT(piece) + 4;
        vm_scene_add_sample(scene, sample);
    }
}

/* Two interpreted frames, of which the outer is the entry from C++. */
static void furnish_jsc(struct vm_scene *scene)
{
    const uint64_t block = OBJECT(0);
    const uint64_t executable = OBJECT(1);
    const uint64_t parts = OBJECT(2); /* the unlinked code and executable, and the source's owner */
    const uint64_t strings = OBJECT(3);
    const uint64_t callee = OBJECT(4);
    const uint64_t frame = VM_STACK + 2 * WORD;
    PUT_WORDS(scene, block + 0x38, BASE + parts, BASE + executable);
    PUT_WORDS(scene, executable + 0x28, BASE + parts, HALVES(1, 5), 0, 0, 0, 0, BASE + parts);
    PUT_WORDS(scene, parts + 0x18, HALVES(0, 2 << 12));
    PUT_WORDS(scene, parts + 0x50, BASE + strings, 0, 0, 0, 0, 0, BASE + strings + 3 * WORD);
    PUT_WORDS(scene, strings, HALVES(1, 4), BASE + strings + 6 * WORD, 4, HALVES(1, 8),
              BASE + strings + 7 * WORD, 0, 0x6b726f77, 0xde00d83d20ac0061, 0x7d);
    PUT_WORDS(scene, callee + 0x18, BASE + callee + 1, 0, 0, BASE + executable);
    PUT_WORDS(scene, frame, BASE + frame + 6 * WORD, RETURN_TO(WITHOUT_ROW), BASE + block,
              BASE + callee, 0, 0, 0, RETURN_TO(OUTERMOST));
    vm_scene_add_sample(scene, (struct vm_sample){LIBRARY + WITHOUT_ROW + WORD, BASE + VM_STACK,
                                                  .bp = BASE + frame});
}

const struct vm_kind vm_kinds[VM_SCENE_COUNT] = {
    {&luajit_runtime, "//anon", {{"luaJIT_setmode", LEAF, 1}}, furnish_luajit},
    {&php_runtime,
     "/dev/zero (deleted)",
     {{"zend_execute_ex", LEAF, 1}, {"execute_ex", INTERPRETER, INTERPRETER_BYTES}},
     furnish_php},
    {&erlang_runtime,
     "//anon",
     {{"etp_otp_release", NUMBERS + WORD + 1, 2},
      {"etp_beamasm", NUMBERS, WORD},
      {"__jit_debug_descriptor", BASE + OBJECTS - LIBRARY, 1},
      {"process_main", OUTERMOST, LEAF - OUTERMOST}},
     furnish_erlang},
    {&jsc_runtime,
     "//anon",
     {{"JSGlobalContextCreate", LEAF, 1},
      {"jsc_get_major_version", NUMBERS, WORD},
      {"jsc_get_minor_version", NUMBERS + WORD, WORD},
      {"jsc_get_micro_version", NUMBERS + 2 * WORD, WORD}},
     furnish_jsc},
};
