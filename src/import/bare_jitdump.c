#include "import/bare_jitdump.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "import/announced_code.h"
#include "jit/jitdump.h"

#define FORMAT_NAME "jitdump"
#define DAMAGE_FIX "Copy the file once its program has ended, or use `jitsight record`."

struct dump {
    const char *name;
    struct jitdump_reader reader;
    struct announced_code announced;
};

static void dump_free(struct dump *dump)
{
    jitdump_reader_free(&dump->reader);
    announced_code_free(&dump->announced);
}

/* A big-endian one is ours to refuse by name. A version has zero bytes, and text has none. */
static bool recognise(struct cursor head)
{
    uint32_t magic = cursor_u32(&head);
    return (magic == JITDUMP_MAGIC || magic == __builtin_bswap32(JITDUMP_MAGIC)) &&
           memchr(head.at, '\0', MIN(head.left, sizeof(uint32_t)));
}

/* What the header says is known by the first event. */
static void take_event(void *context, const struct code_event *event)
{
    struct dump *dump = context;
    struct announced_code *announced = &dump->announced;
    announced->process =
        builder_process(announced->builder, dump->reader.pid, path_basename(dump->name));
    announced->machine = dump->reader.machine;
    struct code_event timed = *event;
    timed.time = dump->reader.uses_tsc ? 0 : event->time;
    announced_code_take(announced, &timed);
}

static void tell_skipped(const struct dump *dump, uint64_t count, const char *noun, const char *why)
{
    if (!count)
        return;
    AUTO_FREE char *cause = text_format("skipped %s %s%s of '%s' %s", units_count(count).text, noun,
                                        count > 1 ? "s" : "", dump->name, why);
    builder_warn(dump->announced.builder, cause, DAMAGE_FIX);
}

static void tell_damage(const struct dump *dump)
{
    const struct jitdump_reader *reader = &dump->reader;
    tell_skipped(dump, reader->bad_records, "record", "that made no sense");
    tell_skipped(dump, reader->bad_line_tables, "line table", "that made no sense");
    tell_skipped(dump, dump->announced.stray_moves, "move", "that had no load");
    AUTO_FREE char *cause = NULL;
    if (reader->failure)
        cause = text_format("skipped the rest of '%s', as %s", dump->name, reader->failure->cause);
    else if (jitdump_is_cut_off(reader))
        cause = text_format("'%s' is cut off, so its code from byte %" PRIu64 " on is missing",
                            dump->name, reader->offset);
    if (cause)
        builder_warn(dump->announced.builder, cause, DAMAGE_FIX);
}

static void write_span(const struct dump *dump)
{
    const struct announced_code *announced = &dump->announced;
    struct builder *builder = announced->builder;
    if (dump->reader.uses_tsc) {
        builder_problem(builder, PROBLEM_NOTE,
                        "the jitdump counts the ticks of a processor, so its times are unknown",
                        "Run the program without JITDUMP_USE_ARCH_TIMESTAMP.");
        return;
    }
    builder_run(builder, FORMAT_NAME, NULL, announced->first_time, 0);
    builder_add(builder, &(struct record){RECORD_END, .end = {announced->last_time}});
}

static struct error *read_dump(struct source *source, struct builder *builder)
{
    CLEANUP(dump_free) struct dump dump = {.name = source->name, .announced.builder = builder};
    builder_run(builder, FORMAT_NAME, NULL, 0, 0);
    while (!builder->error && !dump.reader.failure) {
        struct cursor piece = source_peek(source, 1);
        if (!piece.left)
            break;
        jitdump_feed(&dump.reader, piece.at, piece.left, &(struct code_sink){take_event, &dump});
        source_skip(source, piece.left);
    }
    if (!dump.reader.has_header)
        return error_with_fix(
            error_new("cannot read '%s': %s", source->name,
                      dump.reader.failure ? dump.reader.failure->cause : "its header is cut off"),
            "Give a whole, little-endian jitdump of version 1 or 2.");
    /* A reading that was given up only seems cut off. */
    if (!builder->error)
        tell_damage(&dump);
    write_span(&dump);
    return NULL;
}

const struct importer bare_jitdump_importer = {false, recognise, read_dump};
