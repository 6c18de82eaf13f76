#include "runtime/mono/mono.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/mono/launch.h"

#define STACK_BYTES (32 * KIB)

static uint32_t stack_size(const char *program)
{
    static const char *const programs[] = {"mono", "mono-sgen", "mono-boehm", "mcs", "xbuild"};
    for (size_t index = 0; index < COUNT_OF(programs); index++)
        if (strcmp(program, programs[index]) == 0)
            return STACK_BYTES;
    return 0;
}

static bool recognise(struct runtime_host *host, const struct mapping *mapping, void **state)
{
    struct binary *binary = mapping->image->binary;
    struct symbol symbol;
    *state = host;
    return binary && binary_find_export(binary, "mono_jit_init_version", &symbol);
}

const struct runtime mono_runtime = {
    .name = "mono",
    .title = "Mono",
    .prepare_launch = mono_prepare_launch,
    .stack_size = stack_size,
    .recognise = recognise,
};
