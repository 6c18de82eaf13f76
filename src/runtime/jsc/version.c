#include "runtime/jsc/version.h"

#include "base/cursor.h"

#define ENDBR64 UINT32_C(0xfa1e0ff3)
#define MOV_EAX 0xb8
#define XOR_EAX_EAX 0xc031
#define FUNCTION_BYTES 16

/* Each function only returns its number. */
static bool read_number(struct binary *binary, const char *function, uint32_t *number)
{
    struct symbol symbol;
    uint8_t bytes[FUNCTION_BYTES];
    if (!binary_find_export(binary, function, &symbol))
        return false;
    struct cursor in = cursor_over(bytes, binary_read(binary, symbol.address, bytes, sizeof bytes));
    struct cursor ahead = in;
    if (cursor_u32(&ahead) == ENDBR64)
        in = ahead;
    ahead = in;
    *number = 0;
    if (cursor_u16(&ahead) == XOR_EAX_EAX)
        return true;
    bool is_move = cursor_u8(&in) == MOV_EAX;
    *number = cursor_u32(&in);
    return is_move && !in.failed;
}

bool jsc_read_version(struct binary *binary, struct jsc_version *version)
{
    return read_number(binary, "jsc_get_major_version", &version->major) &&
           read_number(binary, "jsc_get_minor_version", &version->minor) &&
           read_number(binary, "jsc_get_micro_version", &version->micro);
}
