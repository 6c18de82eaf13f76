#include "base/source_ahead.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/source_overflow.h"

struct ahead {
    struct source source;
    struct source *origin;
    uint64_t position;
};

static void fill_from_file(struct source *source)
{
    struct ahead *ahead = (struct ahead *)source;
    size_t size = file_read_at(ahead->origin->descriptor, ahead->position,
                               buffer_room(&source->window, SOURCE_READ_BYTES), SOURCE_READ_BYTES);
    ahead->position += size;
    source->window.size += size;
    source->is_drained = !size;
}

static void fill_from_overflow(struct source *source)
{
    struct ahead *ahead = (struct ahead *)source;
    source->is_drained =
        !source_overflow_read(ahead->origin->overflow, &ahead->position, &source->window);
}

static void fill_from_window(struct source *source)
{
    struct ahead *ahead = (struct ahead *)source;
    struct cursor held =
        source_peek(ahead->origin, MIN(ahead->position + 1, SOURCE_OVERFLOW_START));
    size_t size = MIN(held.left - ahead->position, SOURCE_READ_BYTES);
    buffer_add(&source->window, held.at + ahead->position, size);
    ahead->position += size;
    source->is_drained = !size;
}

struct source *source_ahead(struct source *origin)
{
    struct ahead ahead = {
        {.fill = fill_from_window, .name = text_copy(origin->name), .descriptor = -1}, origin, 0};
    struct stat status;
    if (origin->overflow) {
        ahead.source.fill = fill_from_overflow;
    } else if (fstat(origin->descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        ahead.source.fill = fill_from_file;
        ahead.position = lseek(origin->descriptor, 0, SEEK_CUR) - source_peek(origin, 0).left;
    }
    ahead.source.offset = origin->offset;
    return bytes_copy(&ahead, sizeof ahead);
}
