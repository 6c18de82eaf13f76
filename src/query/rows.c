#include "query/rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "query/labels.h"

/* No padding: it is interned. */
struct row_key {
    const char *path;
    uint64_t number;
    uint32_t function;
    uint32_t code;
};

void rows_init(struct rows *rows, const struct profile *profile, enum grouping by)
{
    *rows = (struct rows){.profile = profile, .by = by};
    rows->of_frame = allocate_zeroed(profile->frames.count, sizeof *rows->of_frame);
    vector_push(&rows->all, (struct row){.name = "", .module = "", .file = ""});
}

void rows_free(struct rows *rows)
{
    vector_free(&rows->all);
    free(rows->of_frame);
    interner_free(&rows->keys);
    arena_free(&rows->names);
}

bool rows_are_coarse(const struct rows *rows)
{
    return rows->by == BY_TIER || rows->by == BY_FILE || rows->by == BY_MODULE;
}

/* Code with no source falls back on its module, and code with no module on its own name. */
static const char *container_of(const struct rows *rows, const struct profile_frame *frame)
{
    const struct profile_function *function = &rows->profile->functions.items[frame->function];
    if (rows->by == BY_FILE && *frame->file)
        return frame->file;
    if (*function->module)
        return function->module;
    return function->name[0] == '[' ? function->name : "[no module]";
}

static struct row_key key_of(const struct rows *rows, const struct profile_frame *frame)
{
    switch (rows->by) {
    case BY_LINE:
        return (struct row_key){frame->file, frame->line, frame->function, 0};
    case BY_COMPILATION:
        return (struct row_key){NULL, frame->tier, frame->function, frame->code};
    case BY_ADDRESS:
        return (struct row_key){NULL, frame->address, frame->function, frame->code};
    case BY_FILE:
    case BY_MODULE:
        return (struct row_key){.path = container_of(rows, frame)};
    default:
        return (struct row_key){.function = frame->function};
    }
}

static void add_compilation(struct buffer *name, const struct profile_frame *frame,
                            const struct profile_code *code)
{
    buffer_add_format(name, " [%s", tier_name(frame->tier));
    if (*code->compiler)
        buffer_add_format(name, ", %s", code->compiler);
    if (code->flags & CODE_RECORD_OSR)
        buffer_add_text(name, ", OSR");
    if (frame->inline_depth || frame->flags & FRAME_WAS_INLINED)
        buffer_add_text(name, ", inlined");
    if (code->process)
        buffer_add_format(name, ", #%" PRIu32, frame->code);
    buffer_add_byte(name, ']');
}

/* Where the line's own position would not tell the function from others, both are given. */
static void add_line(struct buffer *name, const struct profile *profile,
                     const struct profile_frame *frame)
{
    const struct profile_function *function = &profile->functions.items[frame->function];
    const char *file = path_basename(frame->file);
    AUTO_FREE char *position =
        text_format(" (%s:%" PRIu32 ")", path_basename(function->file), function->line);
    bool is_elsewhere = frame->file != function->file;
    if (profile->naming.positions && !is_elsewhere && !(function->flags & FUNCTION_GENERATED) &&
        text_ends_with(function->shown_name, position)) {
        name->size -= strlen(position);
        buffer_add_format(name, " (%s:%" PRIu32 ")", file, frame->line);
    } else if (text_ends_with(function->shown_name, ")") &&
               strstr(function->shown_name + strlen(function->name), " (")) {
        buffer_add_format(name, " at %s:%" PRIu32, file, frame->line);
    } else if (is_elsewhere) {
        buffer_add_format(name, ":%s:%" PRIu32, file, frame->line);
    } else {
        buffer_add_format(name, ":%" PRIu32, frame->line);
    }
}

static struct row describe_function(struct rows *rows, const struct profile_frame *frame)
{
    const struct profile_function *function = &rows->profile->functions.items[frame->function];
    const struct profile_code *code = &rows->profile->code.items[frame->code];
    struct row row = {.module = function->module,
                      .file = function->file,
                      .line = function->line,
                      .managed = function->flags & FUNCTION_MANAGED,
                      .tier = frame->tier};
    if (rows->by == BY_LINE || rows->by == BY_ADDRESS) {
        row.file = frame->file;
        row.line = frame->line;
    }
    CLEANUP(buffer_free) struct buffer name = {0};
    buffer_add_text(&name, function->shown_name);
    if (rows->by == BY_LINE && frame->line)
        add_line(&name, rows->profile, frame);
    if (rows->by == BY_COMPILATION)
        add_compilation(&name, frame, code);
    if (rows->by == BY_ADDRESS && (frame->code || frame->address))
        buffer_add_format(&name, " @0x%" PRIx64, code->address + frame->address);
    row.name = arena_copy_text(&rows->names, buffer_text(&name));
    return row;
}

static struct row describe_container(const struct rows *rows, const struct profile_frame *frame)
{
    return (struct row){.name = container_of(rows, frame),
                        .module = rows->profile->functions.items[frame->function].module,
                        .file = rows->by == BY_FILE ? frame->file : "",
                        .tier = frame->tier};
}

uint32_t rows_of_frame(struct rows *rows, uint32_t frame)
{
    if (rows->of_frame[frame])
        return rows->of_frame[frame];
    const struct profile_frame *details = &rows->profile->frames.items[frame];
    struct row_key key = key_of(rows, details);
    bool added;
    rows->of_frame[frame] = interner_add(&rows->keys, &key, sizeof key, &added);
    if (added)
        vector_push(&rows->all, rows_are_coarse(rows) ? describe_container(rows, details)
                                                      : describe_function(rows, details));
    return rows->of_frame[frame];
}

uint32_t rows_of_tier(struct rows *rows, enum tier tier)
{
    if (!rows->of_tier[tier]) {
        rows->of_tier[tier] = rows->all.count;
        vector_push(&rows->all,
                    (struct row){.name = tier_name(tier), .module = "", .file = "", .tier = tier});
    }
    return rows->of_tier[tier];
}

static void add_labels(struct buffer *name, const char *tags, const char *key)
{
    struct label label;
    while (label_next(&tags, &label)) {
        if (key && !label_has_key(&label, key))
            continue;
        buffer_add_text(name, name->size ? ", " : "");
        buffer_add(name, label.text, label.size);
    }
    if (!name->size)
        buffer_add_format(name, "[no %s]", key ? key : "label");
}

uint32_t rows_of_context(struct rows *rows, const struct profile_context *context,
                         const char *label_key)
{
    CLEANUP(buffer_free) struct buffer name = {0};
    if (rows->by == BY_LABEL)
        add_labels(&name, context->tags, label_key);
    else
        buffer_add_format(&name, "%s%s%s", state_names[context->state],
                          *context->call ? " in " : "", context->call);
    bool added;
    uint32_t row = interner_add(&rows->keys, name.bytes, name.size, &added);
    if (added)
        vector_push(
            &rows->all,
            (struct row){.name = interner_text(&rows->keys, row), .module = "", .file = ""});
    return row;
}
