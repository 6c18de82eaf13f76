#include "symbols.h"

#include <fcntl.h>
#include <limits.h>
#include <mono/metadata/class.h>
#include <mono/metadata/metadata.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/pair_table.h"

#define FILE_SIZE_LIMIT (256 << 20)
#define FIRST_CAPACITY 16
#define CODE_VIEW_MARK "RSDS"
#define NO_SYMBOLS 1

struct symbols {
    struct cursor file; /* a copy, since a build may rewrite the file under a mapping */
    bool is_portable;
};

/* From an assembly's path and GUID to its symbols, which a reloaded assembly uses again. */
static struct pair_table assemblies;

void source_points_add(struct source_points *points, uint32_t il_offset, uint32_t line,
                       uint32_t document)
{
    if (points->count == points->capacity) {
        size_t capacity = points->capacity ? 2 * points->capacity : FIRST_CAPACITY;
        struct source_point *items = reallocarray(points->items, capacity, sizeof *items);
        if (!items)
            return;
        points->items = items;
        points->capacity = capacity;
    }
    if (!points->count)
        points->document = document;
    points->items[points->count++] =
        (struct source_point){il_offset, document == points->document ? line : 0};
}

uint32_t source_points_line(const struct source_points *points, uint32_t il_offset)
{
    if (!points->count)
        return 0;
    size_t low = 0;
    for (size_t high = points->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (points->items[middle].il_offset <= il_offset)
            low = middle;
        else
            high = middle;
    }
    return points->items[low].line;
}

/* Empty unless it is a regular file. */
static struct cursor copy_file(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return (struct cursor){0};
    struct stat status;
    bool is_sound = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                    status.st_size > 0 && status.st_size <= FILE_SIZE_LIMIT;
    uint8_t *bytes = is_sound ? malloc(status.st_size) : NULL;
    ssize_t size = bytes ? read(descriptor, bytes, status.st_size) : 0;
    close(descriptor);
    return cursor_over(bytes, size > 0 ? size : 0);
}

static void free_copy(struct cursor file)
{
    free((void *)file.at);
}

static bool mdb_fits(struct cursor file, MonoImage *image)
{
    const uint8_t *guid = mdb_guid(file);
    char *text = guid ? mono_guid_to_string(guid) : NULL;
    bool fits = text && strcmp(text, mono_image_get_guid(image)) == 0;
    mono_free(text);
    return fits;
}

/* An assembly names its .pdb by a mark and the GUID, which no other bytes can be mistaken for. */
static bool pdb_fits(struct cursor file, MonoImage *image)
{
    const uint8_t *guid = pdb_guid(file);
    if (!guid)
        return false;
    uint8_t entry[sizeof CODE_VIEW_MARK - 1 + SYMBOLS_GUID_SIZE] = CODE_VIEW_MARK;
    memcpy(entry + strlen(CODE_VIEW_MARK), guid, SYMBOLS_GUID_SIZE);
    struct cursor assembly = copy_file(mono_image_get_filename(image));
    bool fits = assembly.left && memmem(assembly.at, assembly.left, entry, sizeof entry);
    free_copy(assembly);
    return fits;
}

static bool load_as(MonoImage *image, bool is_portable, struct symbols *symbols)
{
    const char *assembly = mono_image_get_filename(image);
    const char *dot = is_portable ? strrchr(assembly, '.') : NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.%s", (int)(dot ? (size_t)(dot - assembly) : strlen(assembly)),
             assembly, is_portable ? "pdb" : "mdb");
    *symbols = (struct symbols){copy_file(path), is_portable};
    if (is_portable ? pdb_fits(symbols->file, image) : mdb_fits(symbols->file, image))
        return true;
    free_copy(symbols->file);
    return false;
}

static struct symbols *load(MonoImage *image)
{
    struct symbols *symbols = malloc(sizeof *symbols);
    if (symbols && (load_as(image, true, symbols) || load_as(image, false, symbols)))
        return symbols;
    free(symbols);
    return NULL;
}

static const struct symbols *find(MonoImage *image)
{
    if (mono_image_is_dynamic(image) || !mono_image_get_filename(image) ||
        !mono_image_get_guid(image))
        return NULL;
    uint64_t path = hash_text(mono_image_get_filename(image));
    uint64_t guid = hash_text(mono_image_get_guid(image));
    uint64_t found = pair_table_find(&assemblies, path, guid);
    if (!found) {
        struct symbols *ours = load(image);
        found = pair_table_add(&assemblies, path, guid, ours ? (uintptr_t)ours : NO_SYMBOLS);
        if (ours && found != (uintptr_t)ours) {
            free_copy(ours->file);
            free(ours);
        }
    }
    return found > NO_SYMBOLS ? (const struct symbols *)(uintptr_t)found : NULL;
}

struct source_points source_points_read(MonoMethod *method, char file[AGENT_NAME_SIZE])
{
    struct source_points points = {0};
    uint32_t token = mono_method_get_token(method);
    const struct symbols *symbols =
        token ? find(mono_class_get_image(mono_method_get_class(method))) : NULL;
    if (symbols)
        (symbols->is_portable ? pdb_read_points : mdb_read_points)(symbols->file, token, &points);
    if (file)
        *file = '\0';
    if (file && points.count)
        (symbols->is_portable ? pdb_read_path : mdb_read_path)(symbols->file, points.document,
                                                               file);
    return points;
}
