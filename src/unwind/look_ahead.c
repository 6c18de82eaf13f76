#include "unwind/look_ahead.h"

#define AHEAD_BYTES 512

enum step look_ahead_leave(struct walk *walk)
{
    if (!walk->interrupted)
        return STEP_DECLINED;
    uint8_t bytes[AHEAD_BYTES];
    size_t size =
        process_read_code(walk->process, walk->registers.value[X86_PC], bytes, sizeof bytes);
    struct frame_shape shape = frame_shape_ahead(bytes, size, walk->process->word_size);
    return walk_leave_by_shape(walk, &shape);
}
