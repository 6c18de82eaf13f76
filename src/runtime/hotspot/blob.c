#include "runtime/hotspot/blob.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/turnover.h"

#define NAME_BYTES 128
#define BLOB_LIMIT (256 * MIB)
#define FRAME_WORD_LIMIT (1 << 20)
#define NOT_INSTALLED (-1)
#define NO_OSR_BCI (-1)

static const struct {
    const char *prefix;
    enum blob_kind kind;
} kinds[] = {
    {"nmethod", BLOB_COMPILED},
    {"native nmethod", BLOB_NATIVE_WRAPPER},
    {"Interpreter", BLOB_INTERPRETER},
    {"StubRoutines (continuation", BLOB_CONTINUATIONS},
    {"StubRoutines", BLOB_ROUTINES},
    {"vtable chunks", BLOB_FRAMELESS},
    {"InlineCacheBuffer", BLOB_FRAMELESS},
    {"flush_icache_stub", BLOB_ROUTINES},
    {"native signature handlers", BLOB_ROUTINES},
    {"I2C/C2I adapters", BLOB_ADAPTER},
    {"MethodHandles adapters", BLOB_ADAPTER},
    {"DeoptimizationBlob", BLOB_DEOPTIMISER},
    {"UncommonTrapBlob", BLOB_DEOPTIMISER},
    {"C1 temporary", BLOB_SCRATCH},
    {"Compile::", BLOB_SCRATCH},
};

static enum blob_kind kind_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_starts_with(name, kinds[i].prefix))
            return kinds[i].kind;
    }
    return BLOB_STUB;
}

/* Over the releases, pointers have become offsets and back. 0 if there is neither. */
static uint64_t read_address(struct jvm *jvm, uint64_t blob, struct vm_field pointer,
                             struct vm_field offset, uint64_t offset_base)
{
    if (pointer.present)
        return jvm_read(jvm, blob, pointer);
    return offset.present ? offset_base + jvm_read_signed(jvm, blob, offset) : 0;
}

/* JDK 23 moved the debug records out of the blob, and JDK 25 the table of methods too. */
static void read_debug_tables(struct jvm *jvm, struct blob_header *header)
{
    const struct layout *layout = &jvm->layout;
    uint64_t blob = header->start;
    bool is_outside = layout->immutable_data.present;
    uint64_t base = is_outside ? jvm_read(jvm, blob, layout->immutable_data) : blob;
    header->pc_descs = base + jvm_read(jvm, blob, layout->pcs_offset);
    header->scopes = read_address(jvm, blob, layout->scopes_begin, layout->scopes_offset, base);
    header->pc_descs_end =
        is_outside ? header->scopes : blob + jvm_read(jvm, blob, layout->dependencies_offset);
    if (layout->blob_mutable_data.present)
        header->metadata = jvm_read(jvm, blob, layout->blob_mutable_data) +
                           jvm_read(jvm, blob, layout->blob_relocation_size);
    else
        header->metadata =
            (is_outside ? header->code_end : blob) + jvm_read(jvm, blob, layout->metadata_offset);
}

static enum blob_state read_method_header(struct jvm *jvm, struct blob_header *header)
{
    const struct layout *layout = &jvm->layout;
    uint64_t blob = header->start;
    header->method = jvm_read(jvm, blob, layout->method);
    header->compile_id = jvm_read(jvm, blob, layout->compile_id);
    header->level = jvm_read_signed(jvm, blob, layout->level);
    header->is_osr = jvm_read_signed(jvm, blob, layout->entry_bci) != NO_OSR_BCI;
    header->entry = header->is_osr
                        ? jvm_read(jvm, blob, layout->osr_entry)
                        : read_address(jvm, blob, layout->verified_entry,
                                       layout->verified_entry_offset, header->code_start);
    header->deopt_handlers[0] =
        read_address(jvm, blob, layout->deopt_begin, layout->deopt_offset, blob);
    header->deopt_handlers[1] =
        read_address(jvm, blob, layout->deopt_handle_begin, layout->deopt_handle_offset, blob);
    header->call_stubs = blob + jvm_read(jvm, blob, layout->stub_offset);
    header->original_pc_offset = jvm_read_signed(jvm, blob, layout->original_pc);
    read_debug_tables(jvm, header);
    if (!header->method || header->entry < header->code_start || header->entry >= header->code_end)
        return BLOB_ABSENT;
    return jvm_read_signed(jvm, blob, layout->state) == NOT_INSTALLED ? BLOB_UNFINISHED
                                                                      : BLOB_READY;
}

enum blob_state blob_read_header(struct jvm *jvm, uint64_t block, struct blob_header *header,
                                 enum blob_kind *kind)
{
    const struct layout *layout = &jvm->layout;
    uint64_t blob = block + layout->block_bytes;
    char name[NAME_BYTES];
    if (!jvm_read(jvm, block, layout->block_used))
        return BLOB_ABSENT;
    int64_t frame_words = jvm_read_signed(jvm, blob, layout->blob_frame_size);
    *header = (struct blob_header){
        .start = blob,
        .size = jvm_read(jvm, blob, layout->blob_size),
        .name = jvm_read(jvm, blob, layout->blob_name),
        .code_start =
            read_address(jvm, blob, layout->blob_code_begin, layout->blob_code_offset, blob),
        .code_end = read_address(jvm, blob, layout->blob_code_end, layout->blob_data_offset, blob),
        .frame_size = frame_words > 0 && frame_words < FRAME_WORD_LIMIT
                          ? frame_words * (int64_t)sizeof(uint64_t)
                          : 0,
        .frame_complete = jvm_read_signed(jvm, blob, layout->blob_frame_complete),
    };
    if (header->size > BLOB_LIMIT || header->code_start <= blob ||
        header->code_end <= header->code_start || header->code_end > blob + header->size ||
        !remote_text(&jvm->remote, header->name, name, sizeof name))
        return BLOB_ABSENT;
    *kind = kind_of(name);
    return *kind == BLOB_COMPILED || *kind == BLOB_NATIVE_WRAPPER ? read_method_header(jvm, header)
                                                                  : BLOB_READY;
}

struct code *blob_stub_code(uint64_t start, uint64_t end, const char *name)
{
    if (strcmp(name, "vtable chunks") == 0)
        name = "vtable stubs";
    struct code *code = code_new(start, end - start, name, strlen(name));
    code->kind = HOTSPOT_CODE;
    code->flags = 0;
    code->tier = TIER_RUNTIME;
    code->function.flags = 0;
    code->function.module = "[JVM stubs]";
    code->load_time = clock_now();
    return code;
}

static const char *copy_text(struct code *code, const char *text)
{
    return text ? arena_copy_text(&code->arena, text) : NULL;
}

/* A forked child may hold this code longer than we hold the function, so it has its own strings. */
static struct code *method_code(const struct jvm *jvm, const struct blob *blob)
{
    const char *const compilers[] = {NULL, "C1", "C1, counting", "C1, profiling",
                                     jvm_optimiser(jvm)};
    const struct blob_header *header = &blob->header;
    const struct source_function *function = blob->function;
    struct code *code = blob_stub_code(header->code_start, header->code_end, function->name);
    code->function = *function;
    code->function.name = code->label;
    code->function.signature = copy_text(code, function->signature);
    code->function.module = copy_text(code, function->module);
    code->function.file = copy_text(code, function->file);
    if (blob->kind == BLOB_COMPILED && header->level > 0 && header->level <= HIGHEST_LEVEL) {
        code->flags = CODE_COUNTED | (header->is_osr ? CODE_OSR : 0);
        code->tier = header->level == HIGHEST_LEVEL ? TIER_OPTIMISED : TIER_BASELINE;
        code->compiler = compilers[header->level];
    }
    return code;
}

struct blob *blob_new(struct jvm *jvm, const struct blob_header *header, enum blob_kind kind)
{
    struct blob blob = {.header = *header, .kind = kind, .first_seen = clock_now()};
    if (header->method) {
        turnover_catch_up(jvm);
        const struct method *method = methods_find(jvm, header->method);
        if (!method)
            return NULL;
        blob.function = method->function;
        blob.code = method_code(jvm, &blob);
    } else {
        char name[NAME_BYTES];
        remote_text(&jvm->remote, header->name, name, sizeof name);
        blob.code = blob_stub_code(header->code_start, header->code_end, name);
    }
    return bytes_copy(&blob, sizeof blob);
}

void blob_free(struct blob *blob)
{
    blob_scopes_free(blob->scopes);
    code_release(blob->code);
    free(blob);
}
