#include "output/annotate/annotation.h"
#include "output/json.h"

#define SCHEMA 1

struct writer {
    struct json json;
    const struct profile *profile;
    struct sources *sources; /* NULL for no text */
};

static void write_cost(struct json *json, struct cost cost)
{
    json_number(json, "self", cost.self);
    json_number(json, "total", cost.total);
}

static void write_text_or_null(struct json *json, const char *key, const char *text)
{
    if (text)
        json_text(json, key, text);
    else
        json_null(json, key);
}

static void write_file(struct json *json, const struct annotated_file *file)
{
    const struct source_file *source = file->source;
    json_open_object(json, NULL);
    json_text(json, "path", source->path);
    write_text_or_null(json, "found_at", source->place);
    json_text(json, "state", source_state_name(source->state));
    json_bool(json, "newer_than_code", source->is_newer_than_code);
    write_text_or_null(json, "trouble", source->trouble);
    json_open_list(json, "lines");
    vector_each (line, &file->lines) {
        AUTO_FREE char *text = source_file_line(source, line->line);
        json_open_object(json, NULL);
        json_number(json, "line", line->line);
        write_cost(json, line->cost);
        write_text_or_null(json, "text", text);
        json_close_object(json);
    }
    json_close_list(json);
    json_close_object(json);
}

static void write_scope(struct writer *writer, const struct line_scope *scope)
{
    struct json *json = &writer->json;
    json_open_object(json, NULL);
    json_text(json, "function", writer->profile->functions.items[scope->function].shown_name);
    json_text(json, "file", scope->file);
    json_number(json, "line", scope->line);
    if (writer->sources) {
        const struct source_file *source = sources_find(writer->sources, scope->file);
        AUTO_FREE char *text = source_file_line(source, scope->line);
        write_text_or_null(json, "text", text);
        json_text(json, "state", source_state_name(source->state));
    }
    json_close_object(json);
}

static void write_instruction(struct json *json, const struct decoded_instruction *instruction)
{
    static const char *const jumps[] = {
        [JUMP_WITHIN] = "within", [JUMP_OUT] = "out", [JUMP_CALL] = "call"};
    CLEANUP(buffer_free) struct buffer bytes = {0};
    for (size_t i = 0; i < instruction->length; i++)
        buffer_add_format(&bytes, "%02x", instruction->bytes[i]);
    json_text(json, "text", instruction->text);
    json_text(json, "bytes", buffer_text(&bytes));
    json_bool(json, "guess", instruction->is_guess);
    json_bool(json, "jump_target", instruction->is_jump_target);
    if (instruction->jump)
        json_text(json, "jump", jumps[instruction->jump]);
    if (instruction->jump == JUMP_WITHIN)
        json_number(json, "jump_offset", instruction->jump_offset);
    if (instruction->target)
        json_text(json, "target", instruction->target);
}

static void write_row(struct writer *writer, const struct listing_row *row)
{
    struct json *json = &writer->json;
    json_open_object(json, NULL);
    json_number(json, "offset", row->offset);
    write_cost(json, row->cost);
    if (row->instruction)
        write_instruction(json, row->instruction);
    else
        json_null(json, "text");
    json_open_list(json, "scopes");
    for (size_t i = 0; row->span && i < row->span->scope_count; i++)
        write_scope(writer, &row->span->scopes[i]);
    json_close_list(json);
    json_close_object(json);
}

static void write_listing(struct writer *writer, const struct listing *listing)
{
    struct json *json = &writer->json;
    const struct profile *profile = writer->profile;
    const struct profile_code *code = &profile->code.items[listing->code];
    json_open_object(json, NULL);
    json_text(json, "tier", tier_name(code->tier));
    json_text(json, "compiler", code->compiler);
    json_address(json, "address", code->address);
    json_number(json, "size", code->size);
    json_number(json, "pid", profile->processes.items[code->process].pid);
    json_number(json, "time_ns", code->time);
    json_bool(json, "osr", code->flags & CODE_RECORD_OSR);
    json_bool(json, "piece", code->flags & CODE_RECORD_PIECE);
    write_text_or_null(json, "inlined_in",
                       listing->is_inlined ? profile->functions.items[code->function].shown_name
                                           : NULL);
    json_text(json, "content", listing_content_name(listing->content));
    write_cost(json, listing->cost);
    json_open_list(json, "instructions");
    vector_each (row, &listing->rows)
        write_row(writer, row);
    json_close_list(json);
    json_close_object(json);
}

static void write_lines(struct json *json, const struct annotation *annotation)
{
    json_open_object(json, "without_line");
    write_cost(json, annotation->without_line);
    json_close_object(json);
    json_open_list(json, "files");
    vector_each (file, &annotation->files) {
        if (file->lines.count)
            write_file(json, file);
    }
    json_close_list(json);
}

static void write_annotation(struct writer *writer, const struct annotation *annotation,
                             const struct annotate_options *options)
{
    struct json *json = &writer->json;
    const struct profile_function *function =
        &writer->profile->functions.items[annotation->function];
    json_open_object(json, NULL);
    json_text(json, "name", function->shown_name);
    json_text(json, "module", function->module);
    json_text(json, "file", function->file);
    json_number(json, "line", function->line);
    write_cost(json, annotation->cost);
    if (!options->without_lines)
        write_lines(json, annotation);
    if (!options->without_code) {
        json_open_list(json, "code");
        vector_each (listing, &annotation->listings)
            write_listing(writer, listing);
        json_close_list(json);
    }
    json_close_object(json);
}

void annotations_write_json(FILE *out, struct annotations *annotations,
                            const struct annotate_options *options)
{
    const struct selection *selection = annotations->selection;
    struct writer writer = {
        {.out = out}, selection->profile, options->without_lines ? NULL : &annotations->sources};
    struct json *json = &writer.json;
    json_open_object(json, NULL);
    json_number(json, "schema", SCHEMA);
    json_text(json, "event", selection_event(selection)->name);
    json_text(json, "unit",
              selection->weighs_by_period ? selection_event(selection)->unit : "samples");
    json_number(json, "total", selection->totals.weight);
    json_number(json, "left_out", annotations->left_out);
    json_open_list(json, "functions");
    vector_each (annotation, &annotations->all)
        write_annotation(&writer, annotation, options);
    json_close_list(json);
    json_close_object(json);
}
