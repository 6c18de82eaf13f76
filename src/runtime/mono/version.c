/* No symbol has the version, but the function that formats it loads its address. */
#include "runtime/mono/version.h"

#include <stdio.h>
#include <string.h>

#define FUNCTION_BYTES 128
#define TEXT_BYTES 32
#define LEA_SIZE 7

/* lea REGISTER, [rip + DISTANCE] */
static bool is_address_load(const uint8_t *bytes)
{
    return bytes[0] == 0x48 && bytes[1] == 0x8d && (bytes[2] & 0xc7) == 0x05;
}

void mono_read_version(struct binary *binary, char *version, size_t size)
{
    struct symbol function;
    uint8_t bytes[FUNCTION_BYTES];
    if (!binary_find_export(binary, "mono_get_runtime_build_info", &function))
        return;
    size_t count = binary_read(binary, function.address, bytes, MIN(function.size, sizeof bytes));
    for (size_t end = LEA_SIZE; end <= count; end++) {
        int32_t distance;
        char text[TEXT_BYTES] = {0};
        if (!is_address_load(bytes + end - LEA_SIZE))
            continue;
        memcpy(&distance, bytes + end - sizeof distance, sizeof distance);
        binary_read(binary, function.address + end + distance, text, sizeof text - 1);
        if (strchr(text, '.') && !text[strspn(text, "0123456789.")]) {
            snprintf(version, size, "%s", text);
            return;
        }
    }
}
