#include "query/annotate/source_archive.h"

#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "base/interner.h"
#include "base/text_file.h"

struct source_archive {
    zip_t *zip;
    struct interner inner_paths;  /* without their first folder */
    VECTOR(const char *) entries; /* beside them */
};

static void index_entries(struct source_archive *archive)
{
    zip_int64_t count = zip_get_num_entries(archive->zip, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        const char *name = zip_get_name(archive->zip, i, 0);
        const char *slash = name ? strchr(name, '/') : NULL;
        bool added = false;
        if (slash)
            interner_add(&archive->inner_paths, slash + 1, strlen(slash + 1), &added);
        if (added)
            vector_push(&archive->entries, name);
    }
}

struct source_archive *source_archive_open(const char *path)
{
    int descriptor = file_open_regular(-1, path, 0);
    if (descriptor < 0)
        return NULL;
    zip_t *zip = zip_fdopen(descriptor, 0, NULL);
    if (!zip) {
        close(descriptor);
        return NULL;
    }
    struct source_archive *archive = allocate_zeroed(1, sizeof *archive);
    archive->zip = zip;
    index_entries(archive);
    return archive;
}

const char *source_archive_find(struct source_archive *archive, const char *path)
{
    if (zip_name_locate(archive->zip, path, 0) >= 0)
        return path;
    uint32_t number = interner_find(&archive->inner_paths, path, strlen(path));
    return number ? archive->entries.items[number - 1] : NULL;
}

struct error *source_archive_read(struct source_archive *archive, const char *entry,
                                  struct buffer *text)
{
    zip_stat_t status;
    if (zip_stat(archive->zip, entry, 0, &status) != 0)
        return error_new("%s", zip_strerror(archive->zip));
    TRY(text_file_check_size(status.size));
    zip_file_t *file = zip_fopen(archive->zip, entry, 0);
    if (!file)
        return error_new("%s", zip_strerror(archive->zip));
    uint8_t *bytes = buffer_room(text, status.size + 1);
    zip_int64_t size = zip_fread(file, bytes, status.size + 1);
    zip_fclose(file);
    if (size != (zip_int64_t)status.size)
        return error_new("the archive is damaged");
    text->size += size;
    return text_file_check_bytes(bytes, size);
}

void source_archive_close(struct source_archive *archive)
{
    if (!archive)
        return;
    zip_discard(archive->zip);
    interner_free(&archive->inner_paths);
    vector_free(&archive->entries);
    free(archive);
}
