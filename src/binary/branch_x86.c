#include "binary/branch.h"

#include "base/cursor.h"

#define CALL 0xe8
#define JUMP 0xe9
#define SHORT_JUMP 0xeb
#define SHORT_CONDITIONAL 0x70
#define CONDITIONAL 0x80 /* after TWO_BYTE_OPCODE */
#define TWO_BYTE_OPCODE 0x0f
#define CONDITION_BITS 0x0f

/* As a long branch has them. */
struct last_bytes {
    uint8_t escape;
    uint8_t opcode;
    uint8_t distance[4];
};

static struct last_bytes read_last_bytes(const struct binary *binary, uint64_t end)
{
    struct last_bytes last;
    if (binary_read(binary, end - sizeof last, &last, sizeof last) != sizeof last)
        return (struct last_bytes){0};
    return last;
}

static uint64_t far_target(const struct last_bytes *last, uint64_t end)
{
    struct cursor in = cursor_over(last->distance, sizeof last->distance);
    return end + (int32_t)cursor_u32(&in);
}

uint64_t branch_call_target(const struct binary *binary, uint64_t end)
{
    struct last_bytes last = read_last_bytes(binary, end);
    return last.opcode == CALL ? far_target(&last, end) : 0;
}

void branch_jump_targets(const struct binary *binary, uint64_t end,
                         uint64_t targets[BRANCH_READINGS])
{
    struct last_bytes last = read_last_bytes(binary, end);
    bool is_long = last.opcode == JUMP || (last.escape == TWO_BYTE_OPCODE &&
                                           (last.opcode & ~CONDITION_BITS) == CONDITIONAL);
    uint8_t opcode = last.distance[2];
    bool is_short = opcode == SHORT_JUMP || (opcode & ~CONDITION_BITS) == SHORT_CONDITIONAL;
    targets[0] = is_long ? far_target(&last, end) : 0;
    targets[1] = is_short ? end + (int8_t)last.distance[3] : 0;
}
