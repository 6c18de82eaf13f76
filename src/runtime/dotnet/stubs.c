#include "runtime/dotnet/stubs.h"

#include <string.h>

#include "base/text.h"
#include "runtime/dotnet/label.h"
#include "unwind/instruction.h"

#define WORD 8
#define MOST_PUSHES 2
#define THUNK_BYTES 20
#define UNANNOUNCED_LABEL "stub none<unannounced>"
#define INDIRECT_JUMP "\xff\x25"

static const struct problem taken_for_stub = {
    PROBLEM_ESTIMATED,
    "code that .NET did not announce, and that had no frame, was taken for one of its stubs",
    "None is needed: the runtime does not announce all its stubs.",
};

static const struct problem taken_for_frameless = {
    PROBLEM_ESTIMATED,
    "code that seemed to be in no .NET method was taken to have no frame",
    "None is needed: the runtime does not announce all its stubs.",
};

struct code *dotnet_unannounced_stub_new(uint64_t address)
{
    struct code *code = code_new(address, 1, UNANNOUNCED_LABEL, strlen(UNANNOUNCED_LABEL));
    dotnet_read_label(code);
    code->bytes_sought = true;
    return code;
}

/* An assembly also has a few methods that go unannounced, but a thunk soon jumps through a cell. */
static bool is_import_thunk(struct process *process, uint64_t address)
{
    uint8_t ahead[THUNK_BYTES];
    size_t size = process_read_code(process, address, ahead, sizeof ahead);
    return memmem(ahead, size, INDIRECT_JUMP, sizeof INDIRECT_JUMP - 1) != NULL;
}

static bool may_be_stub(struct process *process, const struct place *place)
{
    if (place->code)
        return place->code->kind == DOTNET_STUB;
    const char *path = place->mapping ? place->mapping->image->path : "";
    return text_starts_with(path, JIT_MEMORY_PATH) ||
           (text_ends_with(path, ".dll") && is_import_thunk(process, place->address));
}

static bool follows_call(struct process *process, struct dotnet_outlines *outlines,
                         uint64_t address, bool may_be_native)
{
    struct place place = dotnet_outline(outlines, process, process_locate(process, address - 1));
    bool is_native = !place.code && place.mapping && place.mapping->image->binary;
    if (is_native ? !may_be_native : !place.code || place.code->kind != DOTNET_METHOD)
        return false;
    uint8_t before[LONGEST_CALL_BYTES];
    size_t size = is_native ? sizeof before : MIN(sizeof before, place.offset + 1);
    return process_read_code(process, address - size, before, size) == size &&
           instruction_ends_in_call(before, size, WORD);
}

/* What a stub pushes is data, so the first return address is its own. 0 if there is none. */
static uint64_t find_return_slot(struct walk *walk, struct dotnet_outlines *outlines)
{
    for (uint64_t pushes = 0; pushes <= MOST_PUSHES; pushes++) {
        uint64_t slot = walk->registers.value[X86_SP] + pushes * WORD;
        uint64_t word;
        if (walk_read(walk, slot, &word) &&
            follows_call(walk->process, outlines, word, pushes == 0))
            return slot;
    }
    return 0;
}

enum step dotnet_step_stub(struct walk *walk, const struct place *place, struct code *unannounced,
                           struct dotnet_outlines *outlines)
{
    uint64_t slot = walk->interrupted && may_be_stub(walk->process, place)
                        ? find_return_slot(walk, outlines)
                        : 0;
    if (!slot)
        return STEP_DECLINED;
    if (!place->code && !unannounced)
        walk->doubt = &taken_for_frameless;
    if (place->code)
        unannounced = strcmp(place->code->label, UNANNOUNCED_LABEL) == 0 ? place->code : NULL;
    if (!unannounced)
        walk_add(walk, place);
    else
        vector_push(&walk->frames, (struct frame){.address = place->address,
                                                  .code = unannounced,
                                                  .problem = &taken_for_stub});
    return walk_return(walk, slot, walk->registers.value[X86_BP]);
}
