/*
 * A JIT's code and its bare .eh_frame: rules, expressions, and all who read instructions. Or one of
 * the whole VMs of vm_scene.h.
 */
#include "../unit/runtime/fake_memory.h"
#include "binary/cfi.h"
#include "fuzz.h"
#include "runtime/node/way_out.h"
#include "runtime_steps.h"
#include "vm_scene.h"
#include "walking.h"

#define STACK UINT64_C(0x7000000)
#define STACK_WORDS 64
#define SAMPLES 3

enum option {
    HAS_SHORT_WORDS = 1,
    HAS_LABELS = 2,
    COPIES_LITTLE = 4,
    FOR_RUNTIMES = 8,
    RUNTIME_UNIT = 16, /* the remaining bits choose one */
    FIRST_VM = UINT8_MAX + 1 - VM_SCENE_COUNT * RUNTIME_UNIT,
};

struct scene {
    struct process process;
    uint8_t stack[STACK_WORDS * sizeof(uint64_t)];
};

static size_t read_stack(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    const struct scene *scene = (const void *)((char *)memory - offsetof(struct process, memory));
    return fake_memory_copy(cursor_over(scene->stack, sizeof scene->stack), address - STACK, bytes,
                            size);
}

/* Two bytes make a word that leads into the code, one that leads into the stack, or a number. */
static uint64_t read_word(struct cursor *in, const struct code *code)
{
    uint64_t bases[] = {code->address, STACK, 0, -(uint64_t)UINT8_MAX};
    uint64_t base = bases[cursor_u8(in) % COUNT_OF(bases)];
    return base + cursor_u8(in);
}

static struct code *read_code(struct cursor *in)
{
    uint64_t address = cursor_u32(in);
    struct cursor bytes = cursor_take(in, cursor_u8(in));
    if (!bytes.left)
        return NULL;
    struct code *code = code_new(address, bytes.left, "f", 1);
    code->bytes = bytes_copy(bytes.at, bytes.left);
    code->flags = cursor_u8(in) & (CODE_FRAME_POINTER | CODE_FIXED_FRAME | CODE_PIECE);
    code->frame_size = cursor_u8(in);
    return code;
}

static void sample(struct scene *scene, struct code *code, uint8_t options, struct cursor words)
{
    struct process *process = &scene->process;
    CLEANUP(fuzz_walker_free)
    struct fuzz_walker walker = {
        .request = {.process = process, .has_labels = options & HAS_LABELS}};
    struct runtime_steps steps;
    if (options & FOR_RUNTIMES) {
        runtime_steps_init(&steps, code, options / RUNTIME_UNIT);
        walker.request.step = runtime_steps_take;
        walker.request.context = &steps;
    }
    struct cursor offsets = cursor_take(&words, SAMPLES);
    struct registers registers = {0};
    for (unsigned number = 0; number < X86_PC; number++)
        registers_set(&registers, number, number == X86_SP ? STACK : read_word(&words, code));
    for (size_t i = 0; i < STACK_WORDS && words.left; i++)
        memcpy(scene->stack + i * process->word_size, &(uint64_t){read_word(&words, code)},
               process->word_size);
    size_t copied = STACK_WORDS * process->word_size / (options & COPIES_LITTLE ? 8 : 1);
    while (offsets.left) {
        uint32_t offset = cursor_u8(&offsets) % code->size;
        registers_set(&registers, X86_PC, code->address + offset);
        if (options & FOR_RUNTIMES)
            way_out_of_compiled(code, offset);
        fuzz_walk(&walker, &registers, scene->stack, copied);
    }
    if (options & FOR_RUNTIMES)
        runtime_steps_free(&steps);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    uint8_t options = cursor_u8(&in);
    if (options >= FIRST_VM) {
        vm_scene_play((options - FIRST_VM) / RUNTIME_UNIT, in);
        return 0;
    }
    struct cursor words = cursor_take(&in, cursor_u8(&in));
    struct code *code = read_code(&in);
    if (!code)
        return 0;
    struct scene scene = {.process = {.root = -1,
                                      .word_size = options & HAS_SHORT_WORDS ? 4 : 8,
                                      .memory.read = read_stack}};
    uint64_t table = cursor_u32(&in);
    if (in.left)
        code->unwind = cfi_table_from_eh_frame(in.at, in.left, table, scene.process.word_size);
    range_map_insert(&scene.process.code,
                     (struct range){code->address, code->address + code->size, code});
    sample(&scene, code, options, words);
    process_free(&scene.process);
    return 0;
}
