/* CPython's threads, frames and objects, in a memory that is damaged before each of two samples. */
#include "../unit/runtime/fake_python.h"
#include "fuzz.h"

static void sample(struct fake *fake, struct cursor changes)
{
    fuzz_damage(fake->bytes, MEMORY_SIZE, BASE, changes);
    capture(fake);
    vector_each (run, &fake->snapshot.runs)
        FUZZ_CHECK(run->first_frame + run->frame_count <= fake->snapshot.frames.count);
    vector_each (frame, &fake->snapshot.frames) {
        if (!frame->code)
            continue;
        FUZZ_CHECK(frame->offset < frame->code->size);
        fuzz_use_function(&frame->code->function);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);
    CLEANUP(fake_free) struct fake *fake = fake_new(cursor_u8(&in) % 2);
    size_t early = cursor_u8(&in);
    sample(fake, cursor_take(&in, MIN(early, in.left)));
    sample(fake, in);
    return 0;
}
