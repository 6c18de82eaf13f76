#include "jit/code.h"

#include "base/search.h"

struct code *code_new(uint64_t address, uint32_t size, const char *label, size_t label_length)
{
    struct code *code = allocate_zeroed(1, sizeof *code);
    code->address = address;
    code->size = size;
    code->flags = CODE_COUNTED;
    code->tier = TIER_JIT;
    code->label = arena_copy(&code->arena, label, label_length);
    code->function.name = code->label;
    code->function.flags = FUNCTION_MANAGED;
    code->references = 1;
    return code;
}

struct code *code_retain(struct code *code)
{
    code->references++;
    return code;
}

void code_release(struct code *code)
{
    if (!code || --code->references)
        return;
    free(code->bytes);
    free(code->shapes);
    vector_free(&code->lines);
    vector_free(&code->inlines);
    vector_free(&code->line_inlines);
    if (code->unwind)
        cfi_table_free(code->unwind);
    arena_free(&code->arena);
    free(code);
}

const struct code_line *code_line_at(const struct code *code, uint32_t offset)
{
    size_t next = search_count_up_to(code->lines.items, code->lines.count, offset, offset);
    return next ? &code->lines.items[next - 1] : NULL;
}
