#include "vm_scene.h"

#include "../unit/runtime/fake_memory.h"
#include "base/clock.h"
#include "fuzz.h"
#include "walking.h"

#define ROUND_LIMIT 4
#define ROUND_TIME (2 * SECOND)
#define COPIED_BYTES 512
#define NOP 0x90
#define TID 7

static void add_entry(struct buffer *table, uint64_t start, uint64_t size, const char *program)
{
    const uint64_t range[] = {start, size};
    const uint32_t head[] = {sizeof(uint32_t) + sizeof range + strlen(program),
                             table->size + sizeof(uint32_t)};
    buffer_add(table, head, sizeof head);
    buffer_add(table, range, sizeof range);
    buffer_add_text(table, program);
}

static struct binary *make_binary(const struct vm_kind *kind)
{
    static const char call_and_return[] = "\xe8\0\0\0\0\xc3";
    static const char numbers[] = "\xb8\x02\0\0\0\xc3\0\0\xb8\x32\0\0\0\xc3\0\0\x31\xc0\xc3";
    static const char common[] = "\x0e\0\0\0\0\0\0\0\x01\0\x01\x78\x10\x0c\x07\x08\x90\x01";
    static const size_t functions[] = {OUTERMOST, LEAF, WITHOUT_ROW, INTERPRETER};
    uint8_t bytes[BINARY_END];
    memset(bytes, NOP, sizeof bytes);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        memcpy(bytes + functions[i], call_and_return, sizeof call_and_return - 1);
    memcpy(bytes + NUMBERS, numbers, sizeof numbers);
    CLEANUP(buffer_free) struct buffer table = {0};
    buffer_add(&table, common, sizeof common - 1);
    add_entry(&table, OUTERMOST, LEAF - OUTERMOST, "\x07\x10"); /* no return address */
    add_entry(&table, LEAF, NUMBERS - LEAF, "");
    add_entry(&table, INTERPRETER, INTERPRETER_BYTES, "\x0e\x50\x86\x02\x83\x03\x8f\x04\x8e\x05");
    size_t count = 0;
    while (count < COUNT_OF(kind->exports) && kind->exports[count].name)
        count++;
    return fuzz_make_binary(kind->exports, count,
                            cursor_over(bytes + FUZZ_CONTENTS, BINARY_END - FUZZ_CONTENTS),
                            cursor_over(table.bytes, table.size));
}

static size_t read_scene(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    const struct vm_scene *scene = (void *)((char *)memory - offsetof(struct process, memory));
    return fake_memory_copy(cursor_over(scene->bytes, MEMORY_BYTES), address - BASE, bytes, size);
}

static void take_code(void *context, const struct code_event *event)
{
    struct vm_scene *scene = context;
    struct range range = {event->address, event->address + event->size, event->code};
    FUZZ_CHECK(range.start < range.end);
    for (struct range old; range_map_take(&scene->process.code, range.start, range.end, &old);)
        code_release(old.value);
    if (!event->code)
        return;
    range_map_insert(&scene->process.code, range);
    vector_push(&scene->codes, code_retain(event->code));
}

void vm_scene_add_code(struct vm_scene *scene, uint64_t offset, uint32_t size, const char *label)
{
    struct code *code = code_new(BASE + offset, size, label, strlen(label));
    FUZZ_CHECK(scene->runtime->name_code(scene->state, code));
    take_code(scene, &(struct code_event){.code = code, .address = code->address, .size = size});
}

void vm_scene_add_sample(struct vm_scene *scene, struct vm_sample sample)
{
    memcpy(scene->bytes + VM_SAMPLES + scene->sample_count++ * sizeof sample, &sample,
           sizeof sample);
}

static struct registers read_registers(const struct vm_scene *scene, size_t index)
{
    static const uint8_t numbers[] = {X86_PC, X86_SP, X86_BP, X86_BX, X86_R13, X86_R14, X86_R15};
    struct cursor in = cursor_over(scene->bytes + VM_SAMPLES + index * sizeof(struct vm_sample),
                                   sizeof(struct vm_sample));
    struct registers registers = fuzz_registers((uint64_t[X86_REGISTER_COUNT]){0});
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        registers.value[numbers[i]] = cursor_u64(&in);
    return registers;
}

static void take_sample(struct vm_scene *scene, const struct registers *registers)
{
    const struct runtime *runtime = scene->runtime;
    struct memory *memory = &scene->process.memory;
    uint8_t stack[COPIED_BYTES];
    size_t size = read_scene(memory, registers->value[X86_SP], stack, sizeof stack);
    CLEANUP(buffer_free) struct buffer captured = {0};
    if (runtime->capture)
        runtime->capture(scene->state,
                         &(struct still_thread){FUZZ_PID, TID, registers, stack, size, memory},
                         &captured);
    AUTO_FREE uint8_t *exact = captured.size ? bytes_copy(captured.bytes, captured.size) : NULL;
    if (runtime->begin_walk)
        runtime->begin_walk(scene->state, &(struct capture){runtime, exact, captured.size}, 0);
    CLEANUP(fuzz_walker_free)
    struct fuzz_walker walker = {.request = {.process = &scene->process,
                                             .tid = TID,
                                             .step = runtime->step,
                                             .context = scene->state}};
    fuzz_walk(&walker, registers, stack, size);
}

static void play_rounds(struct vm_scene *scene, struct cursor in)
{
    for (uint64_t round = 1; round <= ROUND_LIMIT && in.left; round++) {
        size_t index = cursor_u8(&in) % scene->sample_count;
        uint8_t distance = cursor_u8(&in);
        size_t size = cursor_u8(&in);
        if (size)
            fuzz_damage(scene->bytes, MEMORY_BYTES, BASE, cursor_take(&in, MIN(size, in.left)));
        struct registers registers = read_registers(scene, index);
        registers.value[X86_PC] += distance;
        scene->runtime->poll(scene->state, round * ROUND_TIME);
        take_sample(scene, &registers);
    }
}

void vm_scene_play(size_t kind, struct cursor in)
{
    static struct binary *binaries[VM_SCENE_COUNT];
    const struct vm_kind *vm = &vm_kinds[kind];
    if (!binaries[kind])
        binaries[kind] = make_binary(vm);
    struct image library = {.path = "vm", .binary = binaries[kind]};
    struct image jit = {.path = (char *)vm->jit_path};
    AUTO_FREE struct vm_scene *scene = allocate_zeroed(1, sizeof *scene);
    struct process *process = &scene->process;
    process_init_past(process, FUZZ_PID);
    process->memory.read = read_scene;
    scene->runtime = vm->runtime;
    scene->host = fuzz_make_host(process);
    scene->host.code = (struct code_sink){take_code, scene};
    scene->host.has_captures = true;
    process_map(process, (struct mapping){BASE + JIT_CODE, BASE + JIT_CODE_END, .image = &jit});
    const struct mapping *mapping = process_map(
        process, (struct mapping){LIBRARY, LIBRARY + BINARY_END, LIBRARY, .image = &library});
    FUZZ_CHECK(vm->runtime->recognise(&scene->host, mapping, &scene->state));
    vm->furnish(scene);
    play_rounds(scene, in);
    vm->runtime->close(scene->state);
    vector_each (code, &scene->codes)
        code_release(*code);
    vector_free(&scene->codes);
    process_free(process);
}
