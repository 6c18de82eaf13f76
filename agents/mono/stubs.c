/* Code that belongs to no method. */
#include <string.h>

#include "watch.h"

#define SHARED_MARK " - generic_trampoline"
#define SEARCH_BYTES 16384
#define SEARCH_STEP 16

/* Exported for debuggers, and in no header: "<ADDRESS - NAME trampoline>" for a trampoline. */
char *mono_pmip(void *address);

/* Set while Mono starts, on its only thread. */
static char *first_handler;

static const char *stub_name(MonoProfilerCodeBufferType type)
{
    switch (type) {
    case MONO_PROFILER_CODE_BUFFER_UNBOX_TRAMPOLINE:
        return "[stub] unbox";
    case MONO_PROFILER_CODE_BUFFER_IMT_TRAMPOLINE:
        return "[stub] interface dispatch";
    case MONO_PROFILER_CODE_BUFFER_GENERICS_TRAMPOLINE:
        return "[stub] generics";
    case MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE:
        return "[stub] trampoline";
    case MONO_PROFILER_CODE_BUFFER_DELEGATE_INVOKE:
        return "[stub] delegate";
    case MONO_PROFILER_CODE_BUFFER_EXCEPTION_HANDLING:
        return "[stub] exception handling";
    default:
        return "[stub] helper";
    }
}

static void on_buffer(MonoProfiler *profiler, const mono_byte *start, uint64_t size,
                      MonoProfilerCodeBufferType type, const void *data)
{
    (void)profiler;
    struct sender_function stub = {.name = stub_name(type), .module = "mono"};
    if (type == MONO_PROFILER_CODE_BUFFER_EXCEPTION_HANDLING && !first_handler)
        first_handler = (char *)start;
    if (type == MONO_PROFILER_CODE_BUFFER_METHOD)
        compilations_note_code((MonoMethod *)data, start);
    else
        code_send((struct sender_code){.bytes = start, .size = size}, MONO_CODE_STUB, &stub);
}

/* Stands for the trampoline at `address`, and differs from its neighbours'. "" for other places. */
static void identify_shared(char *address, char name[AGENT_NAME_SIZE])
{
    char *text = mono_pmip(address);
    const char *mark = text ? strstr(text, SHARED_MARK) : NULL;
    *name = '\0';
    if (mark)
        strncat(name, mark, AGENT_NAME_SIZE - 1);
    mono_free(text);
}

/* Mono makes the shared trampolines before it loads modules, and just before the first handler. */
static void on_initialised(MonoProfiler *profiler)
{
    (void)profiler;
    if (!first_handler)
        return;
    struct sender_function stub = {
        .name = stub_name(MONO_PROFILER_CODE_BUFFER_SPECIFIC_TRAMPOLINE),
        .module = "mono",
    };
    char running[AGENT_NAME_SIZE] = "";
    char *start = NULL;
    for (char *at = first_handler - SEARCH_BYTES; at <= first_handler; at += SEARCH_STEP) {
        char name[AGENT_NAME_SIZE];
        identify_shared(at, name);
        if (strcmp(name, running) == 0)
            continue;
        struct sender_code code = {.bytes = start, .flags = CHANNEL_CODE_EXISTING};
        if (*running) {
            code.size = at - start;
            code_send(code, MONO_CODE_STUB, &stub);
        }
        memcpy(running, name, sizeof running);
        start = at;
    }
}

void stubs_watch(MonoProfilerHandle handle)
{
    mono_profiler_set_jit_code_buffer_callback(handle, on_buffer);
    mono_profiler_set_runtime_initialized_callback(handle, on_initialised);
}
