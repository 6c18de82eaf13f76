#include "runtime/php/step.h"

#include "base/file.h"
#include "base/text.h"
#include "runtime/php/label.h"
#include "unwind/borrowed_frame.h"

#define WORD 8
#define THREADED_INTERPRETER_BYTES (4 * KIB)
#define ROW_PROBES 16
#define PUSH_BYTE_OPCODE 0x6a

static const struct problem problem_no_frame = {
    PROBLEM_TRUNCATED,
    "PHP's compiled code was not in its interpreter's frame",
    "None is needed for a few samples. Otherwise, tell us which build of PHP this is.",
};

/* Nearly all of the function has the same row; prologues and epilogues have smaller frames. */
bool php_find_row(struct binary *binary, struct symbol interpreter, struct short_row *row)
{
    row->cfa.offset = 0;
    for (unsigned i = 1; interpreter.size >= THREADED_INTERPRETER_BYTES && i < ROW_PROBES; i++) {
        struct cfi_row found;
        if (binary_unwind_row(binary, interpreter.address + interpreter.size / ROW_PROBES * i,
                              &found) &&
            found.cfa.kind == CFI_IS_REGISTER && found.cfa.base == X86_SP &&
            found.cfa.offset > row->cfa.offset)
            row_shorten(&found, row);
    }
    return row->cfa.offset > 0;
}

/* Opcache takes huge pages wherever the system has reserved enough. */
bool php_is_jit_memory(const struct mapping *mapping)
{
    static const char *const paths[] = {"/dev/zero", "/anon_hugepage", NULL};
    return mapping && text_starts_with_any(mapping->image->path, paths);
}

static bool is_at_push(struct walk *walk)
{
    uint8_t opcode = 0;
    process_read_code(walk->process, walk->registers.value[X86_PC], &opcode, sizeof opcode);
    return opcode == PUSH_BYTE_OPCODE;
}

/* A few stubs are called by compiled code, and not jumped to. */
static enum step leave_called_stub(struct walk *walk, const struct frame_shape *shape)
{
    uint64_t pc;
    if (!shape->return_by_sp ||
        !walk_read(walk, walk->registers.value[X86_SP] + shape->sp_offset, &pc) ||
        !php_is_jit_memory(process_locate(walk->process, pc).mapping))
        return STEP_DECLINED;
    return walk_leave_by_shape(walk, shape);
}

static enum step leave_named(const struct short_row *row, struct walk *walk,
                             const struct place *place)
{
    enum php_kind kind = php_kind_of(place->code);
    if (kind == PHP_EXIT_STUBS)
        return borrowed_frame_leave(walk, row, is_at_push(walk) ? 0 : WORD);
    struct frame_shape shape = walk_frame_shape(walk, place);
    if (kind == PHP_STUB && leave_called_stub(walk, &shape) == STEP_DONE)
        return STEP_DONE;
    uint32_t extra = shape.return_by_sp ? (uint32_t)shape.sp_offset : 0;
    if (kind == PHP_EXIT_HANDLER && shape.return_by_sp)
        extra += WORD;
    return borrowed_frame_leave(walk, row, extra);
}

enum step php_step(const struct short_row *row, struct walk *walk, const struct place *place)
{
    bool is_named = php_kind_of(place->code) != PHP_FOREIGN;
    if (!is_named && (place->code || !php_is_jit_memory(place->mapping)))
        return STEP_DECLINED;
    walk_add(walk, place);
    enum step step = is_named ? leave_named(row, walk, place) : borrowed_frame_leave(walk, row, 0);
    return step == STEP_DECLINED ? walk_fail(walk, &problem_no_frame) : step;
}
