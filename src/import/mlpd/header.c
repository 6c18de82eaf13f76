#include "import/mlpd/header.h"

#include <stdlib.h>

#include "base/capped.h"
#include "base/text.h"

#define DATA_VERSION 17
#define POINTER_BYTES 8
#define HEADER_LIMIT (256 * KIB)
#define PROFILER_VERSION_BYTES 2
#define OVERHEAD_AND_FLAGS_BYTES 8
#define PORT_BYTES 2
#define MILLISECOND_NS 1000000
#define MOST_FRAMES 32
#define USUAL_DEPTH_LIMIT 100

#define GC_AND_ROOTS (WATCH_GC | WATCH_ROOTS)

/* Unless the first argument is `nodefaults`, some turn on more. */
static const struct {
    const char *name;
    uint32_t watches;
    uint32_t more;
} switches[] = {
    {"exception", WATCH_THROWS, 0},
    {"monitor", WATCH_MONITORS, 0},
    {"gc", WATCH_GC, 0},
    {"gcalloc", WATCH_ALLOCS, 0},
    {"gcmove", WATCH_MOVES, 0},
    {"gcroot", WATCH_ROOTS, 0},
    {"jit", WATCH_CODE_BUFFERS, 0},
    {"alloc", WATCH_GC | WATCH_ALLOCS | WATCH_MOVES, WATCH_ROOTS},
    {"legacy", WATCH_THROWS | WATCH_MONITORS | WATCH_MOVES | GC_AND_ROOTS, 0},
};

struct choices {
    struct mlpd_header *header;
    size_t count;
    bool has_defaults;
    uint32_t refused;
};

static void take_switch(struct choices *choices, const char *argument)
{
    const char *negated = text_after(argument, "no");
    uint32_t *set = negated ? &choices->refused : &choices->header->watches;
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (strcmp(negated ? negated : argument, switches[i].name) == 0)
            *set |= switches[i].watches | (choices->has_defaults ? switches[i].more : 0);
    }
}

static void take_argument(struct choices *choices, const char *argument)
{
    struct mlpd_header *header = choices->header;
    if (choices->count++ == 0 && strcmp(argument, "nodefaults") != 0) {
        choices->has_defaults = true;
        header->watches = WATCH_THROWS;
    }
    const char *frames = text_after(argument, "maxframes=");
    const char *depth = text_after(argument, "calldepth=");
    if (frames)
        header->frame_limit = MIN(strtoul(frames, NULL, 10), MOST_FRAMES);
    else if (depth)
        header->depth_limit = strtoul(depth, NULL, 10);
    else if (strcmp(argument, "calls") == 0)
        header->watches |= WATCH_CALLS;
    else if (text_starts_with(argument, "callspec="))
        header->watches |= WATCH_SOME_CALLS;
    else if (strcmp(argument, "heapshot-on-shutdown") == 0)
        header->watches |= WATCH_HEAP_SHOTS | GC_AND_ROOTS;
    else if (strcmp(argument, "heapshot") == 0 || text_starts_with(argument, "heapshot="))
        header->watches |=
            WATCH_HEAP_SHOTS | GC_AND_ROOTS | (choices->has_defaults ? WATCH_MOVES : 0);
    else
        take_switch(choices, argument);
}

/* Up to a comma that is neither quoted nor escaped. Gives the rest. */
static const char *split_argument(const char *text, struct buffer *argument)
{
    argument->size = 0;
    char quote = '\0';
    for (; *text && (quote || *text != ','); text++) {
        if (*text == '\\' && text[1])
            buffer_add_byte(argument, *++text);
        else if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else
            buffer_add_byte(argument, *text);
    }
    return *text ? text + 1 : text;
}

static void take_arguments(struct mlpd_header *header)
{
    header->frame_limit = MOST_FRAMES;
    header->depth_limit = USUAL_DEPTH_LIMIT;
    struct choices choices = {.header = header};
    CLEANUP(buffer_free) struct buffer argument = {0};
    for (const char *rest = text_after(header->arguments, "log:"); rest && *rest;) {
        rest = split_argument(rest, &argument);
        if (argument.size)
            take_argument(&choices, buffer_text(&argument));
    }
    header->watches &= ~choices.refused;
}

static const char *read_text(struct cursor *in)
{
    struct cursor text = cursor_take(in, cursor_u32(in));
    return cursor_text(&text);
}

static struct error *refuse(const struct source *source, const char *what, int found, int wanted)
{
    return error_with_fix(error_new("'%s' is a Mono log of %s %d, and we read only %d",
                                    source->name, what, found, wanted),
                          "Use the mprof-report of the Mono that wrote it.");
}

struct error *mlpd_header_read(struct source *source, struct mlpd_header *header)
{
    struct cursor in = source_peek(source, HEADER_LIMIT);
    size_t available = in.left;
    cursor_skip(&in, sizeof(uint32_t) + PROFILER_VERSION_BYTES);
    uint8_t version = cursor_u8(&in);
    uint8_t pointer_size = cursor_u8(&in);
    if (!in.failed && version != DATA_VERSION)
        return refuse(source, "data version", version, DATA_VERSION);
    if (!in.failed && pointer_size != POINTER_BYTES)
        return refuse(source, "pointer size", pointer_size, POINTER_BYTES);
    header->wall_time = product_capped(cursor_u64(&in), MILLISECOND_NS);
    header->time = cursor_u64(&in);
    cursor_skip(&in, OVERHEAD_AND_FLAGS_BYTES);
    header->pid = cursor_u32(&in);
    cursor_skip(&in, PORT_BYTES);
    const char *arguments = read_text(&in);
    const char *machine = read_text(&in);
    const char *system = read_text(&in);
    if (in.failed)
        return error_with_fix(
            error_new("the header of the Mono log '%s' is cut off or damaged", source->name),
            "Copy or record it again.");
    header->is_linux_x86_64 = strcmp(machine, "x86-64") == 0 && strcmp(system, "linux") == 0;
    header->arguments = text_copy(arguments);
    take_arguments(header);
    source_skip(source, available - in.left);
    return NULL;
}
