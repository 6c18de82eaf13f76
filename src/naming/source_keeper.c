#include "naming/source_keeper.h"

#include <string.h>
#include <unistd.h>

#include "base/text_file.h"

/* In one segment. */
#define READ_LIMIT (128 * MIB)
#define TEXT_LIMIT (64 * MIB)

/* Each segment holds the text again, and must leave room for samples. */
#define RING_BYTES_PER_TEXT_BYTE 16

static const struct problem problem_left_out = {
    PROBLEM_NOTE,
    "some source files were not embedded: they were too large, too many or not text",
    "Give them to annotate with --source-path, or use a larger --ring.",
};

void source_keeper_init(struct source_keeper *keeper, struct catalog *catalog,
                        enum source_keeping keeping, uint64_t ring_size)
{
    uint64_t limit = ring_size ? MIN(ring_size / RING_BYTES_PER_TEXT_BYTE, TEXT_LIMIT) : TEXT_LIMIT;
    *keeper = (struct source_keeper){.catalog = catalog, .keeping = keeping, .text_limit = limit};
}

static void note_left_out(struct source_keeper *keeper)
{
    if (keeper->keeping == KEEP_SOURCE_TEXT)
        catalog_problem(keeper->catalog, &problem_left_out);
}

static bool is_wanted(struct source_keeper *keeper, const char *path)
{
    if (!source_keeping_covers(keeper->keeping, path))
        return false;
    if (keeper->paths.keys.count >= SOURCE_FILE_LIMIT || keeper->bytes_read >= READ_LIMIT) {
        note_left_out(keeper);
        return false;
    }
    bool added;
    interner_add(&keeper->paths, path, strlen(path), &added);
    return added;
}

static int open_source(const struct file_view *view, const char *path)
{
    if (*path == '/')
        return file_view_open(view, path);
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *whole = text_format("%s/%s", here ? here : ".", path);
    return file_view_open(view, whole);
}

static void write_source(struct source_keeper *keeper, int descriptor, const char *path,
                         uint64_t used_since)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    uint64_t modified;
    struct error *unreadable = text_file_read(descriptor, &text, &modified);
    keeper->bytes_read += text.capacity;
    if (unreadable) {
        error_free(unreadable);
        note_left_out(keeper);
        return;
    }
    struct source_record record = {.path = path,
                                   .size = text.size,
                                   .hash = text_file_hash(&text),
                                   .flags = modified > used_since ? SOURCE_NEWER_THAN_CODE : 0};
    if (keeper->keeping == KEEP_SOURCE_TEXT && keeper->bytes_kept + text.size <= keeper->text_limit)
        record.text = (struct byte_span){text.bytes, text.size};
    else
        note_left_out(keeper);
    keeper->bytes_kept += record.text.size;
    catalog_add(keeper->catalog, &(struct record){RECORD_SOURCE, .source = record});
}

void source_keeper_serve(struct source_keeper *keeper, const struct source_request *request)
{
    if (!is_wanted(keeper, request->path))
        return;
    AUTO_CLOSE int descriptor = open_source(&request->view, request->path);
    if (descriptor >= 0)
        write_source(keeper, descriptor, request->path, request->started);
}

void source_keeper_add_native(struct source_keeper *keeper, const struct image *image,
                              const char *path)
{
    if (!is_wanted(keeper, path))
        return;
    AUTO_CLOSE int descriptor = open_source(&image->view, path);
    if (descriptor >= 0)
        write_source(keeper, descriptor, path, image->modified ? image->modified : UINT64_MAX);
}

void source_keeper_reset(struct source_keeper *keeper)
{
    interner_free(&keeper->paths);
    keeper->bytes_read = keeper->bytes_kept = 0;
}
