/* Parsers that are too small for a program each. The first byte chooses; seeds know the order. */
#include <regex.h>
#include <unistd.h>

#include "../unit/runtime/fake_memory.h"
#include "base/file.h"
#include "fuzz.h"
#include "jit/channel_anchor.h"
#include "jit/channel_message.h"
#include "runtime/dotnet/outlines.h"
#include "runtime/erlang/modules.h"
#include "runtime/hotspot/perf_data.h"
#include "runtime/luajit/prototype.h"
#include "runtime/luajit/trace.h"
#include "runtime/node/inspector.h"
#include "runtime/python/snapshot.h"
#include "sampler/cpu_list.h"
#include "small_parsers.h"
#include "target/procfs.h"
#include "target/task_rights.h"

#define ADDRESS UINT64_C(0x100000000)
#define DOTNET_PROBE_STEP 100

/* The linker puts this in the place of `file_read`, so it can have no other way to the input. */
static struct cursor every_file;

__typeof__(file_read) __wrap_file_read;
struct error *__wrap_file_read(const char *path, size_t limit, struct buffer *contents)
{
    (void)path;
    buffer_add(contents, every_file.at, MIN(every_file.left, limit));
    return NULL;
}

/* The C library's parser is not ours to fuzz, and takes for ever on some patterns. */
int __wrap_regcomp(const regex_t *compiled, const char *pattern, int flags);
int __wrap_regcomp(const regex_t *compiled, const char *pattern, int flags)
{
    (void)compiled, (void)flags;
    return strchr(pattern, '(') ? REG_EPAREN : 0;
}

void __wrap_regfree(const regex_t *compiled);
void __wrap_regfree(const regex_t *compiled)
{
    (void)compiled;
}

/* The input stands at ADDRESS. */
struct input_memory {
    struct memory memory;
    struct cursor input;
};

static size_t read_input(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    return fake_memory_copy(((struct input_memory *)memory)->input, address - ADDRESS, bytes, size);
}

/* The JVM changes its counters between two readings: the second half takes the first's place. */
static void read_jvm_counters(struct cursor in)
{
    struct input_memory memory = {{.read = read_input}, cursor_take(&in, in.left / 2)};
    CLEANUP(perf_data_free) struct perf_data data = {.address = ADDRESS};
    for (int reading = 0; reading < 2; reading++, memory.input = in) {
        perf_data_refresh(&data, &memory.memory);
        for (uint32_t number = 1; number <= data.counters.count; number++) {
            perf_data_number(&data, interner_text(&data.names, number));
            fuzz_use_text(perf_data_text(&data, interner_text(&data.names, number)));
        }
    }
}

/* It has no socket, and its time is up: it reads only what has come. */
static void read_inspector_replies(struct cursor in)
{
    CLEANUP(inspector_close) struct inspector inspector = {.socket = -1};
    buffer_add(&inspector.received, in.at, in.left);
    struct error *error;
    while (!(error = inspector_receive(&inspector, 0)))
        FUZZ_CHECK(inspector.message.size < in.left);
    error_free(error);
}

static void use_mapping(void *context, const struct raw_mapping *mapping)
{
    (void)context;
    fuzz_use_text(mapping->path);
}

static void read_kernel_text(struct cursor in)
{
    every_file = in;
    pid_t pid = getpid();
    struct task_stat stat;
    struct task_rights rights;
    if (procfs_stat(pid, 0, &stat))
        fuzz_use_text(stat.name);
    task_rights_read(pid, &rights);
    procfs_resident_bytes(pid);
    procfs_mappings(pid, use_mapping, NULL);
    free(procfs_command(pid));
    free(procfs_variable(pid, "A"));
    CLEANUP(buffer_free) struct buffer text = {0};
    CLEANUP(cpu_list_free) struct cpu_list list = {0};
    buffer_add(&text, in.at, in.left);
    cpu_list_parse(buffer_text(&text), &list);
}

static void read_erlang_module(struct cursor in)
{
    erlang_module_parse(in, (struct code_event){0}, &(struct code_sink){fuzz_take_code, NULL});
}

static void read_lua_trace(struct cursor in)
{
    struct input_memory memory = {{.read = read_input}, in};
    struct lua_trace trace;
    struct lua_prototype prototype;
    if (!lua_trace_read(&memory.memory, ADDRESS, 1, &trace))
        return;
    struct code *code = lua_trace_code(&memory.memory, &trace);
    if (code)
        lua_trace_spill_at(code, code->size / 2);
    fuzz_take_code(NULL, &(struct code_event){.code = code});
    if (lua_prototype_read(&memory.memory, trace.prototype, &prototype))
        fuzz_take_code(
            NULL, &(struct code_event){.code = lua_prototype_code(&memory.memory, &prototype)});
}

struct input_process {
    struct process process;
    struct input_memory memory;
};

static size_t read_process(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct input_process *input = (void *)((char *)memory - offsetof(struct process, memory));
    return read_input(&input->memory.memory, address, bytes, size);
}

/* As a precompiled image, or else as a heap of compiled methods. */
static void find_dotnet_methods(struct cursor in)
{
    static const char maps[] = "100000000-100001000 r-xp 0 fe:01 42 /a.dll\n";
    every_file = cursor_over(maps, strlen(maps));
    struct image image = {.path = in.left && in.at[0] == 'M' ? "/a.dll" : "//anon"};
    struct input_process input = {{.root = -1, .memory.read = read_process}, {.input = in}};
    CLEANUP(dotnet_outlines_free) struct dotnet_outlines outlines = {0};
    process_map(&input.process, (struct mapping){ADDRESS, ADDRESS + 4 * KIB, .image = &image});
    for (size_t at = 0; at < MIN(in.left, KIB); at += DOTNET_PROBE_STEP) {
        struct place place = process_locate(&input.process, ADDRESS + at);
        place = dotnet_outline(&outlines, &input.process, place);
        FUZZ_CHECK(!place.code || place.offset < place.code->size);
    }
    process_free(&input.process);
}

static void read_python_capture(struct cursor in)
{
    CLEANUP(snapshot_free) struct snapshot snapshot = {0};
    snapshot_load(&snapshot, in.at, in.left, 1);
    vector_each (frame, &snapshot.frames) {
        if (frame->code)
            fuzz_use_function(&frame->code->function);
    }
}

static bool read_whole(void *memory, uint64_t address, void *bytes, size_t size)
{
    return memory_read(memory, address, bytes, size);
}

static void take_kept(void *context, uint32_t type, struct cursor body)
{
    if (type < CHANNEL_FIRST_EVENT)
        channel_message_deliver(type, body, 1, &(struct code_sink){fuzz_take_code, context});
}

static void read_library_anchor(struct cursor in)
{
    struct input_memory memory = {{.read = read_input}, in};
    channel_anchor_list(&(struct anchor_place){read_whole, &memory, .address = ADDRESS},
                        &(struct message_sink){take_kept, NULL});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const parsers[])(struct cursor in) = {
        read_jvm_counters,      read_inspector_replies, read_kernel_text,
        read_erlang_module,     read_lua_trace,         read_python_capture,
        find_dotnet_methods,    read_library_anchor,    fuzz_read_binary_facts,
        fuzz_read_options,      fuzz_read_credentials,  fuzz_read_unstable_name,
        fuzz_read_kernel_lists, fuzz_read_source_map,   fuzz_read_node_options,
    };
    struct cursor in = cursor_over(bytes, size);
    size_t choice = cursor_u8(&in) % COUNT_OF(parsers);
    parsers[choice](in);
    return 0;
}
