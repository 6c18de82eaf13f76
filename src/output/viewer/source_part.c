#include "base/file.h"
#include "base/units.h"
#include "output/json.h"
#include "output/viewer/detail_parts.h"
#include "output/viewer/excerpts.h"
#include "output/viewer/hottest.h"

#define EXPORT_BUDGET (2 * MIB)

/* Each run is the number of its first line, and then their texts. */
static void write_runs(struct json *json, const struct excerpted_file *file)
{
    size_t count = file->source->line_starts.count;
    json_open_list(json, "runs");
    for (uint32_t line = 1; line <= count; line++) {
        if (!file->is_taken[line])
            continue;
        if (!file->is_taken[line - 1]) {
            json_open_list(json, NULL);
            json_number(json, NULL, line);
        }
        AUTO_FREE char *text = source_file_line(file->source, line);
        json_text(json, NULL, text);
        if (line == count || !file->is_taken[line + 1])
            json_close_list(json);
    }
    json_close_list(json);
}

static void write_file(struct json *json, const struct excerpted_file *file, bool is_exported)
{
    const struct source_file *source = file->source;
    json_open_object(json, NULL);
    json_text(json, "path", source->path);
    json_text(json, "state", source_state_name(source->state));
    json_bool(json, "isNewerThanCode", source->is_newer_than_code);
    /* How the exporter's disk is laid out is no business of the page's readers. */
    json_text(json, "place", source->place && !is_exported ? source->place : "");
    json_text(json, "trouble", source->trouble && !is_exported ? source->trouble : "");
    write_runs(json, file);
    json_close_object(json);
}

static void write_excerpts(const struct excerpts *excerpts, bool is_exported, FILE *out)
{
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    json_open_list(&json, "functions");
    vector_each (function, &excerpts->functions) {
        json_open_list(&json, NULL);
        json_number(&json, NULL, function->function);
        json_number(&json, NULL, function->first_line);
        json_number(&json, NULL, function->last_line);
        json_close_list(&json);
    }
    json_close_list(&json);
    json_open_list(&json, "files");
    vector_each (file, &excerpts->files)
        write_file(&json, file, is_exported);
    json_close_list(&json);
    json_close_object(&json);
}

static void list_none(const struct viewer_subject *subject, struct viewer_keys *keys)
{
    (void)subject;
    (void)keys;
}

static bool write_one(const struct viewer_subject *subject, uint32_t function, FILE *out)
{
    if (!subject->source_paths || !function || function >= subject->profile->functions.count)
        return false;
    struct viewer_keys functions = {.all = {.items = &function, .count = 1}};
    CLEANUP(excerpts_free) struct excerpts excerpts;
    excerpts_make(subject, &functions, SIZE_MAX, &excerpts);
    write_excerpts(&excerpts, false, out);
    return true;
}

/* Every file is named, but for those of a runtime's kit, which anyone can have. */
static void tell_of_files(const struct excerpts *excerpts)
{
    size_t own = 0;
    size_t of_kit = 0;
    const char *archive = NULL;
    vector_each (file, &excerpts->files) {
        const struct source_file *source = file->source;
        if (!file->lines_taken)
            continue;
        if (source->kit_archive) {
            archive = source->kit_archive;
            of_kit++;
            continue;
        }
        if (!own++)
            warn_user(
                "whoever gets this page can read the source below; --no-source leaves it out");
        warn_user("  %s: %s of %s lines%s", source->place ? source->place : source->path,
                  units_count(file->lines_taken).text, units_count(source->line_starts.count).text,
                  source->place ? "" : ", from the recording");
    }
    if (of_kit)
        warn_user("the page holds lines of %s of the files in the runtime's %s",
                  units_count(of_kit).text, archive);
}

static bool write_hottest(const struct viewer_subject *subject, uint32_t key, FILE *out)
{
    (void)key;
    if (!subject->source_paths)
        return false;
    struct viewer_keys functions = {0};
    hottest_functions(subject, &functions);
    CLEANUP(excerpts_free) struct excerpts excerpts;
    excerpts_make(subject, &functions, EXPORT_BUDGET, &excerpts);
    vector_free(&functions.all);
    write_excerpts(&excerpts, true, out);
    tell_of_files(&excerpts);
    return true;
}

const struct viewer_part_kind source_part = {"source", list_none, write_one};
const struct viewer_part_kind sources_part = {.name = "sources", .write = write_hottest};
