#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/source_overflow.h"
#include "base/units.h"

static void fill_from_file(struct source *source)
{
    ssize_t got = read(source->descriptor, buffer_room(&source->window, SOURCE_READ_BYTES),
                       SOURCE_READ_BYTES);
    if (got < 0 && errno != EINTR)
        source->error = error_with_fix(error_from_errno(errno, "cannot read '%s'", source->name),
                                       "Name a readable file that holds a profile.");
    source->is_drained = got == 0;
    source->window.size += MAX(got, 0);
}

static struct error *open_failure(const char *path)
{
    struct error *error = error_from_errno(errno, "cannot open '%s'", path);
    return error_with_fix(error, "%s",
                          error->number == EACCES
                              ? "Only its owner may read a recording: ask for a copy."
                              : "Name a recording, or make one with `jitsight record`.");
}

struct error *source_open(const char *path, struct source **source)
{
    bool is_piped = strcmp(path, "-") == 0;
    if (is_piped && isatty(STDIN_FILENO))
        return error_with_fix(error_new("standard input is a terminal"),
                              "Pipe a recording in, or name its file.");
    int descriptor =
        is_piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return open_failure(path);
    struct source *file = allocate(sizeof *file);
    *file = (struct source){.fill = fill_from_file,
                            .name = text_copy(is_piped ? "standard input" : path),
                            .descriptor = descriptor};
    *source = file;
    return NULL;
}

void *source_new_over(struct source *inner, size_t size, void (*fill)(struct source *source))
{
    struct source *source = allocate_zeroed(1, size);
    *source = (struct source){
        .fill = fill, .inner = inner, .name = text_copy(inner->name), .descriptor = -1};
    return source;
}

struct cursor source_peek(struct source *source, size_t size)
{
    struct buffer *window = &source->window;
    while (window->size - source->used < size && !source->is_drained) {
        if (source->used > window->size / 2) {
            buffer_consume(window, source->used);
            source->used = 0;
        }
        source->fill(source);
        source->is_drained |= source->error != NULL;
    }
    buffer_room(window, 1);
    return cursor_over(window->bytes + source->used, window->size - source->used);
}

void source_skip(struct source *source, size_t size)
{
    source->used += size;
    source->offset += size;
}

bool source_is_known_too_long(struct source *source)
{
    struct stat status;
    if (fstat(source->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        return (uint64_t)status.st_size > SOURCE_WHOLE_LIMIT;
    return source_overflow_measure(source, SOURCE_WHOLE_LIMIT) > SOURCE_WHOLE_LIMIT;
}

struct error *source_peek_whole(struct source *source, struct cursor *bytes)
{
    bool may_fit = !source_is_known_too_long(source);
    *bytes = source_peek(source, may_fit ? SOURCE_WHOLE_LIMIT + 1 : 0);
    TRY(source_check(source));
    if (may_fit && bytes->left <= SOURCE_WHOLE_LIMIT)
        return NULL;
    return error_with_fix(error_new("'%s' holds more than %s, the limit for its format",
                                    source->name, units_size(SOURCE_WHOLE_LIMIT).text),
                          "Record a shorter run.");
}

struct error *source_check(struct source *source)
{
    struct error *error = source->inner ? source_check(source->inner) : NULL;
    if (error)
        return error;
    error = source->error;
    source->error = NULL;
    return error;
}

void source_close(struct source *source)
{
    while (source) {
        struct source *inner = source->inner;
        if (source->close)
            source->close(source);
        close_descriptor_at(&source->descriptor);
        source_overflow_free(source->overflow);
        buffer_free(&source->window);
        error_free(source->error);
        free(source->name);
        free(source);
        source = inner;
    }
}
