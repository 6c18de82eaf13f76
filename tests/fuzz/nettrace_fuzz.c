/* EventPipe's stream, in two pieces. */
#include "base/error.h"
#include "fuzz.h"
#include "runtime/dotnet/nettrace.h"

static void take(void *text, const struct nettrace_event *event)
{
    struct cursor payload = event->payload;
    struct cursor stack = event->stack;
    nettrace_text(&payload, text);
    nettrace_text(&stack, text);
}

static void settle(void *context, uint64_t time)
{
    (void)context, (void)time;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct nettrace *reader = nettrace_new((struct nettrace_sink){take, settle, &text});
    struct error *error = nettrace_feed(reader, bytes, size / 2);
    error_free(error ? error : nettrace_feed(reader, bytes + size / 2, size - size / 2));
    nettrace_free(reader);
    return 0;
}
