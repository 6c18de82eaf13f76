#include "runtime/node/seal.h"

#include <assert.h>
#include <string.h>

#define MAP 0

static uint64_t add_word(struct seal *seal, struct v8_heap *heap, uint64_t object, int offset)
{
    assert(seal->count < SEAL_WORD_LIMIT);
    if (!(object & V8_OBJECT_TAG))
        return 0;
    seal->addresses[seal->count] = object - V8_OBJECT_TAG + offset;
    return seal->words[seal->count++] = v8_word(heap, object, offset);
}

static int element_offset(int index)
{
    return V8_ARRAY_DATA + index * V8_WORD;
}

/* A script's id is never used again in its isolate. An object that has moved loses its map. */
void seal_function(struct seal *seal, struct v8_heap *heap, uint64_t shared)
{
    const struct v8_release *release = &heap->layout.release;
    add_word(seal, heap, shared, MAP);
    add_word(seal, heap, shared, V8_SHARED_DATA);
    add_word(seal, heap, shared, release->shared_name);
    uint64_t script = add_word(seal, heap, shared, release->shared_script);
    if (v8_kind_of(heap, script) == V8_SCRIPT)
        add_word(seal, heap, script, V8_SCRIPT_ID);
}

/* Its source positions may come later. */
void seal_bytecode(struct seal *seal, struct v8_heap *heap, uint64_t bytecode)
{
    add_word(seal, heap, bytecode, MAP);
    add_word(seal, heap, bytecode, V8_ARRAY_LENGTH);
    add_word(seal, heap, bytecode, heap->layout.release.bytecode_positions);
}

void seal_code(struct seal *seal, struct v8_heap *heap, const struct v8_code *code)
{
    const struct v8_layout *layout = &heap->layout;
    uint64_t holder = code->start - layout->instructions_start + V8_OBJECT_TAG;
    add_word(seal, heap, holder, MAP);
    add_word(seal, heap, holder, V8_INSTRUCTIONS_CODE);
    add_word(seal, heap, code->object, layout->release.code_data);
    add_word(seal, heap, code->object, layout->release.code_positions);
    if (code->bytecode)
        seal_bytecode(seal, heap, code->bytecode);
    if (code->deopt_data) {
        add_word(seal, heap, code->deopt_data, element_offset(layout->deopt_shared));
        add_word(seal, heap, code->deopt_data, element_offset(layout->deopt_compilation));
    }
}

bool seal_holds(const struct seal *seal, struct v8_heap *heap)
{
    struct memory *memory = heap->memory;
    uint64_t words[SEAL_WORD_LIMIT];
    struct memory_piece pieces[SEAL_WORD_LIMIT];
    for (size_t i = 0; i < seal->count; i++)
        pieces[i] = (struct memory_piece){seal->addresses[i], &words[i], sizeof *words};
    size_t count = memory->gather ? memory->gather(memory, pieces, seal->count) : 0;
    for (; count < seal->count; count++)
        if (!memory_read(memory, seal->addresses[count], &words[count], sizeof *words))
            return false;
    return memcmp(words, seal->words, count * sizeof *words) == 0;
}
