#include "runtime/dotnet/method_event.h"

#include <string.h>

#define ASSEMBLY_IDS_AND_FLAGS_BYTES 28
#define TIER_SHIFT 7
#define TIER_MASK 0x7

static void read_names(struct method_event *method, struct cursor *in)
{
    nettrace_text(in, &method->type);
    nettrace_text(in, &method->name);
    nettrace_text(in, &method->signature);
}

bool method_event_read(struct method_event *method, struct cursor in)
{
    method->id = cursor_u64(&in);
    method->module = cursor_u64(&in);
    method->address = cursor_u64(&in);
    method->size = cursor_u32(&in);
    cursor_u32(&in); /* token */
    method->flags = cursor_u32(&in);
    method->tier = method->flags >> TIER_SHIFT & TIER_MASK;
    read_names(method, &in);
    return !in.failed;
}

bool method_event_read_entry_point(struct method_event *method, struct cursor in)
{
    method->id = cursor_u64(&in);
    method->module = method->size = method->flags = method->tier = 0;
    read_names(method, &in);
    method->address = cursor_u64(&in);
    return !in.failed;
}

const char *method_event_read_assembly(struct cursor in, struct buffer *text)
{
    cursor_skip(&in, ASSEMBLY_IDS_AND_FLAGS_BYTES);
    char *name = nettrace_text(&in, text);
    *strchrnul(name, ',') = '\0';
    return in.failed ? NULL : name;
}

void method_event_free(struct method_event *method)
{
    buffer_free(&method->type);
    buffer_free(&method->name);
    buffer_free(&method->signature);
}
