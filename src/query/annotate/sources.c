#include "query/annotate/sources.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "base/text_file.h"
#include "query/annotate/confinement.h"

#define READ_LIMIT (256 * MIB)

#define KIT_FOLDER_LIMIT 4096
#define KIT_ARCHIVE_LIMIT 8

static enum source_state judge(const struct profile *profile, const struct source_file *file,
                               uint64_t modified)
{
    const struct source_record *recorded = code_details_source(profile, file->path);
    if (recorded)
        return recorded->size == file->text.size && recorded->hash == text_file_hash(&file->text)
                   ? SOURCE_SAME
                   : SOURCE_CHANGED;
    vector_each (run, &profile->runs) {
        if (run->wall_time && modified > run->wall_time)
            return SOURCE_NEWER;
    }
    return SOURCE_UNCHECKED;
}

/* Takes the candidate and the error. */
static void consider(struct sources *sources, struct source_file *best,
                     struct source_file candidate, struct error *error, uint64_t modified)
{
    sources->bytes_read += candidate.text.capacity;
    if (error && !best->trouble)
        best->trouble = text_format("'%s': %s", candidate.place, error->cause);
    if (!error)
        candidate.state = judge(sources->profile, &candidate, modified);
    error_free(error);
    /* Without a recorded hash, the first that is found is as good as any. */
    bool is_better = candidate.state == SOURCE_SAME || (candidate.state && !best->state);
    source_file_free(is_better ? best : &candidate);
    if (is_better)
        *best = candidate;
}

static bool is_settled(const struct sources *sources, const struct source_file *best)
{
    return best->state > SOURCE_CHANGED || sources->bytes_read > READ_LIMIT;
}

static void try_file(struct sources *sources, struct source_file *best, const char *place)
{
    if (is_settled(sources, best))
        return;
    AUTO_CLOSE int descriptor = file_open_regular(-1, place, 0);
    int failure = errno;
    if (descriptor < 0 && failure != EINVAL && failure != EACCES)
        return;
    struct source_file candidate = {.path = best->path, .place = text_copy(place)};
    uint64_t modified = 0;
    struct error *error =
        descriptor >= 0
            ? text_file_read(descriptor, &candidate.text, &modified)
            : error_new("%s", failure == EINVAL ? "it is not a regular file" : strerror(failure));
    consider(sources, best, candidate, error, modified);
}

/*
 * A hidden source file, or a script with no extension, passes only if it is the one that ran, which
 * the profile's maker has already. Other files never do: a short one could be guessed.
 */
static bool is_vouched_for(const struct sources *sources, struct source_file *file)
{
    return (path_has_source_extension(file->place) ||
            text_starts_with(buffer_text(&file->text), "#!")) &&
           judge(sources->profile, file, 0) == SOURCE_SAME;
}

/* A refusal gives no trouble, which would tell that the file exists. */
static void try_confined_file(struct sources *sources, struct source_file *best, const char *folder,
                              const char *path)
{
    if (is_settled(sources, best))
        return;
    AUTO_CLOSE int descriptor = confined_open(folder, path, true);
    bool must_be_same = descriptor < 0;
    if (must_be_same && code_details_source(sources->profile, best->path))
        descriptor = confined_open(folder, path, false);
    if (descriptor < 0)
        return;
    struct source_file candidate = {.path = best->path,
                                    .place = text_format("%s/%s", folder, path)};
    uint64_t modified = 0;
    struct error *error = text_file_read(descriptor, &candidate.text, &modified);
    if (!must_be_same || (!error && is_vouched_for(sources, &candidate))) {
        consider(sources, best, candidate, error, modified);
        return;
    }
    sources->bytes_read += candidate.text.capacity;
    error_free(error);
    source_file_free(&candidate);
}

static void try_place(struct sources *sources, struct source_file *best,
                      const struct source_place *place, const char *path)
{
    bool is_confined = sources->options->is_confined;
    if (!place->archive && is_confined) {
        try_confined_file(sources, best, place->path, path);
        return;
    }
    if (!place->archive) {
        AUTO_FREE char *whole = text_format("%s/%s", place->path, path);
        try_file(sources, best, whole);
        return;
    }
    const char *entry = source_archive_find(place->archive, path);
    if (!entry || is_settled(sources, best) || (is_confined && !path_looks_like_source(entry)))
        return;
    struct source_file candidate = {.path = best->path,
                                    .place = text_format("%s!%s", place->path, entry),
                                    .kit_archive = place->kit ? place->kit->archive : NULL};
    struct error *error = source_archive_read(place->archive, entry, &candidate.text);
    consider(sources, best, candidate, error, 0);
}

static void try_maps(struct sources *sources, struct source_file *best)
{
    vector_each (map, &sources->options->maps) {
        size_t length = strcspn(*map, "=");
        if (!length || !(*map)[length] || strncmp(best->path, *map, length) != 0)
            continue;
        const char *rest = best->path + length;
        if (*rest && *rest != '/' && rest[-1] != '/')
            continue;
        AUTO_FREE char *place =
            text_format("%s%s%s", *map + length + 1, *rest && *rest != '/' ? "/" : "", rest);
        try_file(sources, best, place);
    }
}

/* The whole path first, and then without its outer folders, one by one. */
static void try_given_places(struct sources *sources, struct source_file *best)
{
    for (size_t i = 0; !sources->has_given_places && i < sources->options->paths.count; i++) {
        const char *path = sources->options->paths.items[i];
        vector_push(&sources->places,
                    (struct source_place){text_copy(path), source_archive_open(path), NULL});
    }
    sources->has_given_places = true;
    for (const char *rest = best->path; rest; rest = strchr(rest, '/')) {
        rest += strspn(rest, "/");
        vector_each (place, &sources->places) {
            if (!place->kit)
                try_place(sources, best, place, rest);
        }
    }
}

static void find_kit_above(struct sources *sources, const struct source_kit *kit,
                           const char *module, struct interner *seen)
{
    size_t length = strnlen(module, PATH_MAX);
    for (size_t depth = 0; depth < kit->depth && seen->keys.count < KIT_FOLDER_LIMIT; depth++) {
        const char *slash = memrchr(module, '/', length);
        if (!slash || sources->places.count >= sources->options->paths.count + KIT_ARCHIVE_LIMIT)
            return;
        length = slash - module;
        bool added;
        interner_add(seen, module, length, &added);
        if (!added)
            continue;
        AUTO_FREE char *path = text_format("%.*s/%s", (int)length, module, kit->archive);
        struct source_archive *archive = source_archive_open(path);
        if (archive &&
            (!sources->options->is_confined || source_archive_find(archive, kit->landmark)))
            vector_push(&sources->places, (struct source_place){text_copy(path), archive, kit});
        else
            source_archive_close(archive);
    }
}

static void find_kit(struct sources *sources, const struct source_kit *kit)
{
    CLEANUP(interner_free) struct interner seen = {0};
    vector_each (function, &sources->profile->functions) {
        if (*function->module == '/')
            find_kit_above(sources, kit, function->module, &seen);
    }
}

static void try_kits(struct sources *sources, struct source_file *best)
{
    const struct source_kit *const *kit = sources->options->kits;
    for (; !sources->has_runtime_places && kit && *kit; kit++)
        find_kit(sources, *kit);
    sources->has_runtime_places = true;
    vector_each (place, &sources->places) {
        if (place->kit)
            try_place(sources, best, place, best->path);
    }
}

static void search(struct sources *sources, struct source_file *best)
{
    try_maps(sources, best);
    try_given_places(sources, best);
    if (!sources->options->is_confined)
        try_file(sources, best, best->path);
    if (*best->path != '/' && !is_settled(sources, best))
        try_kits(sources, best);
    if (!best->state && !best->trouble && sources->bytes_read > READ_LIMIT)
        best->trouble = text_copy("too much source has been read already");
}

static bool take_embedded(struct source_file *file, const struct source_record *recorded)
{
    if (!recorded || !recorded->text.size)
        return false;
    struct error *error = text_file_check_bytes(recorded->text.bytes, recorded->text.size);
    bool is_text = !error;
    error_free(error);
    if (is_text) {
        buffer_add(&file->text, recorded->text.bytes, recorded->text.size);
        file->state = SOURCE_EMBEDDED;
    }
    return is_text;
}

const struct source_file *sources_find(struct sources *sources, const char *path)
{
    struct source_file *file = map_get_pointer(&sources->files, (uintptr_t)path);
    if (file)
        return file;
    file = allocate_zeroed(1, sizeof *file);
    file->path = path;
    const struct source_record *recorded = code_details_source(sources->profile, path);
    if (!take_embedded(file, recorded) && *path && strlen(path) < PATH_MAX)
        search(sources, file);
    file->is_newer_than_code = recorded && recorded->flags & SOURCE_NEWER_THAN_CODE;
    source_file_index(file);
    map_put_pointer(&sources->files, (uintptr_t)path, file);
    return file;
}

void sources_free(struct sources *sources)
{
    map_each (entry, &sources->files) {
        source_file_free(entry->pointer);
        free(entry->pointer);
    }
    vector_each (place, &sources->places) {
        free(place->path);
        source_archive_close(place->archive);
    }
    map_free(&sources->files);
    vector_free(&sources->places);
}

void source_options_free(struct source_options *options)
{
    vector_free(&options->paths);
    vector_free(&options->maps);
}
