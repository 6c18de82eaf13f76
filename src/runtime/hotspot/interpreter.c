#include "runtime/hotspot/interpreter.h"

#include <string.h>

#include "base/file.h"

#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/turnover.h"
#include "unwind/instruction.h"

#define CODELET_LIMIT 4096
#define CODELET_BYTES_LIMIT (256 * KIB)
#define DESCRIPTION_BYTES 64

#define LARGEST_CODE_ALIGNMENT 64

/* In words below rbp. The tables give only the first. JDK 9 put the class's mirror before the last.
 */
#define SENDER_SP_SLOT 1
#define METHOD_SLOT 3
#define BYTECODE_SLOT(version) ((version) == 8 ? 7U : 8U)

/* From just after a `leave` to the jump that follows it: rbp is the caller's already. */
struct exit_range {
    uint32_t start;
    uint32_t end;
    uint32_t popped_at; /* from here the return address is in `return_register` */
    uint32_t
        moved_at; /* from here the stack pointer is the caller's, and no longer `sp_register` */
    uint8_t return_register;
    uint8_t sp_register;
};

struct codelet {
    uint64_t code;
    uint64_t end;
    bool is_method_entry;
    bool studied;
    struct frame_shapes *shapes; /* of a method entry */
    VECTOR(struct exit_range) exits;
};

struct interpreter {
    uint64_t start;
    uint64_t end;
    uint64_t read_to; /* the JVM adds codelets while it starts */
    struct range_map codelets;
};

struct interpreter *interpreter_new(void)
{
    return allocate_zeroed(1, sizeof(struct interpreter));
}

bool interpreter_holds(const struct jvm *jvm, uint64_t address)
{
    return address >= jvm->interpreter->start && address < jvm->interpreter->end;
}

static void read_codelets(struct jvm *jvm)
{
    const struct layout *layout = &jvm->layout;
    struct interpreter *interpreter = jvm->interpreter;
    uint64_t queue = jvm_read(jvm, 0, layout->interpreter);
    uint64_t buffer = queue ? jvm_read(jvm, queue, layout->queue_buffer) : 0;
    uint64_t end = buffer ? buffer + jvm_read(jvm, queue, layout->queue_end) : 0;
    uint64_t at = interpreter->read_to ? interpreter->read_to
                                       : buffer + jvm_read(jvm, queue, layout->queue_begin);
    while (at < end && interpreter->codelets.count < CODELET_LIMIT) {
        char description[DESCRIPTION_BYTES];
        uint64_t size = jvm_read(jvm, at, layout->codelet_size);
        if (size <= layout->codelet_bytes || size > CODELET_BYTES_LIMIT)
            return;
        remote_text(&jvm->remote, jvm_read(jvm, at, layout->codelet_description), description,
                    sizeof description);
        struct codelet codelet = {.code = at + layout->codelet_bytes,
                                  .end = at + size,
                                  .is_method_entry =
                                      strstr(description, "method entry point") != NULL};
        range_map_insert(&interpreter->codelets,
                         (struct range){at, at + size, bytes_copy(&codelet, sizeof codelet)});
        interpreter->read_to = at += size;
    }
}

static void find_exits(struct codelet *codelet, const uint8_t *bytes, size_t size)
{
    struct exit_range exit = {0};
    struct instruction next;
    for (uint32_t at = 0; at < size; at += next.length) {
        if (!instruction_decode(bytes + at, size - at, WORD, &next))
            next = (struct instruction){.length = 1, .flow = FLOW_STOP};
        uint32_t after = at + next.length;
        if (next.effect == EFFECT_LEAVE)
            exit = (struct exit_range){
                after, 0, UINT32_MAX, UINT32_MAX, X86_REGISTER_COUNT, X86_REGISTER_COUNT};
        if (!exit.start)
            continue;
        if (next.effect == EFFECT_POP && exit.popped_at == UINT32_MAX) {
            exit.popped_at = after;
            exit.return_register = next.operand;
        } else if (next.effect == EFFECT_CHANGE_SP && exit.moved_at == UINT32_MAX) {
            exit.moved_at = after;
            exit.sp_register = next.operand;
        }
        if (next.flow == FLOW_JUMP || next.flow == FLOW_STOP || next.flow == FLOW_RETURN) {
            exit.end = after;
            vector_push(&codelet->exits, exit);
            exit.start = 0;
        }
    }
}

/* The code is aligned by a flag's value, which differs among releases. Zeros pad up to it. */
static void study(struct jvm *jvm, struct codelet *codelet)
{
    size_t size = codelet->end - codelet->code;
    AUTO_FREE uint8_t *bytes = allocate(size);
    if (!remote_read(&jvm->remote, codelet->code, bytes, size))
        return;
    size_t padding = 0;
    while (padding < MIN(size - 1, LARGEST_CODE_ALIGNMENT) && bytes[padding] == 0)
        padding++;
    codelet->code += padding;
    codelet->studied = true;
    find_exits(codelet, bytes + padding, size - padding);
    if (codelet->is_method_entry)
        codelet->shapes = frame_shapes_analyse(bytes + padding, size - padding, WORD);
}

static struct codelet *find_codelet(struct jvm *jvm, uint64_t address)
{
    if (address >= jvm->interpreter->read_to)
        read_codelets(jvm);
    const struct range *range = range_map_find(&jvm->interpreter->codelets, address);
    struct codelet *codelet = range ? range->value : NULL;
    if (codelet && !codelet->studied)
        study(jvm, codelet);
    return codelet && codelet->studied ? codelet : NULL;
}

static void add_method(struct jvm *jvm, struct walk *walk, const struct method *method,
                       uint64_t index)
{
    struct code *code = method->bytecode;
    if (turnover_doubts_method(jvm, walk->time, method->first_seen))
        walk_add_unnamed(walk, code->address + index, &problem_turnover);
    else
        vector_push(
            &walk->frames,
            (struct frame){.address = code->address + index, .offset = index, .code = code});
}

static void add_interpreter(struct walk *walk, struct blob *blob, uint64_t address)
{
    walk_add(walk, &(struct place){.address = address,
                                   .code = blob->code,
                                   .offset = address - blob->code->address});
}

/* A native method's frame has no bytecode; JDK 8 keeps the index itself during a collection. */
static bool find_index(const struct method *method, uint64_t pointer, uint64_t *index)
{
    *index = pointer < method->bytecode->size ? pointer : pointer - method->bytecode->address;
    return *index < method->bytecode->size;
}

static bool step_whole_frame(struct jvm *jvm, struct walk *walk)
{
    const struct registers *registers = &walk->registers;
    uint64_t bp = registers->value[X86_BP];
    uint64_t lowest_slot = bp - BYTECODE_SLOT(jvm->layout.version) * WORD;
    struct caller caller = caller_of_frame(walk, bp + WORD);
    uint64_t address;
    uint64_t pointer;
    uint64_t index;
    if (!registers_has(registers, X86_BP) || !caller.pc ||
        !walk_read(walk, lowest_slot, &pointer) ||
        !walk_read(walk, bp - METHOD_SLOT * WORD, &address) ||
        !walk_read(walk, bp - SENDER_SP_SLOT * WORD, &caller.sp))
        return false;
    const struct method *method = methods_find(jvm, address);
    if (method && !find_index(method, pointer, &index)) {
        methods_doubt(jvm, address);
        method = methods_find(jvm, address);
    }
    if (!method || !find_index(method, pointer, &index)) {
        walk_add_unnamed(walk, address, &problem_turnover);
    } else {
        /* The slot is brought up to date only before a call. */
        uint64_t current = registers->value[X86_R13] - method->bytecode->address;
        bool is_current = walk->interrupted && registers_has(registers, X86_R13) &&
                          current < method->bytecode->size;
        add_method(jvm, walk, method, is_current ? current : index);
    }
    return caller_enter(jvm, walk, caller, CALLEE_METHOD);
}

/* The method has returned, so the time goes to its caller. */
static bool step_exit(struct jvm *jvm, struct walk *walk, const struct exit_range *exit,
                      uint32_t offset)
{
    const struct registers *registers = &walk->registers;
    struct caller caller = caller_at_slot(walk, registers->value[X86_SP]);
    if (offset >= exit->popped_at) {
        caller.pc = registers_has(registers, exit->return_register)
                        ? registers->value[exit->return_register]
                        : 0;
        caller.sp = registers->value[X86_SP];
        caller.slot = 0;
    }
    if (offset < exit->moved_at && registers_has(registers, exit->sp_register))
        caller.sp = registers->value[exit->sp_register];
    return caller_enter(jvm, walk, caller, CALLEE_UNSURE);
}

/* Until the frame is built, the method is in rbx and the caller's stack pointer in r13. */
static bool step_entry(struct jvm *jvm, struct walk *walk, const struct frame_shape *shape,
                       struct blob *blob, uint64_t address)
{
    const struct registers *registers = &walk->registers;
    struct caller caller = caller_by_shape(walk, shape);
    const struct method *method =
        registers_has(registers, X86_BX) ? methods_find(jvm, registers->value[X86_BX]) : NULL;
    if (method)
        add_method(jvm, walk, method, 0);
    else
        add_interpreter(walk, blob, address);
    uint64_t own_sp = caller.sp;
    bool has_sender_slot =
        shape->return_by_bp && shape->sp_offset >= (int32_t)((1 + SENDER_SP_SLOT) * WORD);
    if (has_sender_slot)
        walk_read(walk, registers->value[X86_BP] - SENDER_SP_SLOT * WORD, &caller.sp);
    else if (registers_has(registers, X86_R13))
        caller.sp = registers->value[X86_R13];
    if (caller_enter(jvm, walk, caller, CALLEE_UNSURE))
        return true;
    caller.sp = own_sp;
    return caller_enter(jvm, walk, caller, CALLEE_UNSURE);
}

static bool has_whole_frame(const struct jvm *jvm, const struct frame_shape *shape)
{
    /* The last of the frame's fixed slots follows the bytecode's. */
    int32_t fixed_bytes = (int32_t)((1 + BYTECODE_SLOT(jvm->layout.version)) * WORD);
    return !shape->known ||
           (shape->return_by_bp && (!shape->return_by_sp || shape->sp_offset >= fixed_bytes));
}

static bool step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address)
{
    /* Only a call to native code, which keeps r13 known, can come from a frame that is not whole.
     */
    if (!walk->interrupted && !registers_has(&walk->registers, X86_R13))
        return step_whole_frame(jvm, walk);
    const struct codelet *codelet = find_codelet(jvm, address);
    if (!codelet)
        return false;
    uint32_t offset = address - codelet->code;
    vector_each (exit, &codelet->exits) {
        if (offset >= exit->start && offset < exit->end)
            return step_exit(jvm, walk, exit, offset);
    }
    if (codelet->shapes) {
        struct frame_shape shape = frame_shapes_at(codelet->shapes, offset);
        if (!has_whole_frame(jvm, &shape))
            return step_entry(jvm, walk, &shape, blob, address);
    }
    return step_whole_frame(jvm, walk);
}

enum step interpreter_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address)
{
    jvm->interpreter->start = blob->header.code_start;
    jvm->interpreter->end = blob->header.code_end;
    size_t frames_before = walk->frames.count;
    if (step(jvm, walk, blob, address))
        return STEP_DONE;
    if (walk->frames.count == frames_before)
        add_interpreter(walk, blob, address);
    return walk_fail(walk, &problem_between_frames);
}

void interpreter_free(struct interpreter *interpreter)
{
    range_map_each (range, &interpreter->codelets) {
        struct codelet *codelet = range->value;
        free(codelet->shapes);
        vector_free(&codelet->exits);
        free(codelet);
    }
    range_map_free(&interpreter->codelets);
    free(interpreter);
}
