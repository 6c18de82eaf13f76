#include "base/source_overflow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <zstd.h>

/*
 * Writing a gigabyte takes seconds. What repeats itself, as endless input does, is packed in far
 * less; other input is not, so after a piece that packs badly the next ones are not tried.
 */
#define LEAST_PACKING 16
#define UNTRIED_PIECES 64

/* In the file, before the bytes. They are packed if the sizes differ. */
struct piece {
    uint32_t size;
    uint32_t stored_size;
};

struct source_overflow {
    int file;
    uint64_t size;
    uint64_t given;
    /* The source as it was after the file's last byte. */
    struct buffer window;
    void (*fill)(struct source *source);
    bool is_drained;
    struct error *error;
};

/* /tmp is often in memory. */
static int open_temporary(void)
{
    const char *const folders[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    int file = -1;
    for (size_t i = 0; file < 0 && i < COUNT_OF(folders); i++) {
        if (folders[i])
            file = open(folders[i], O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    }
    return file;
}

static void resume(struct source *source)
{
    struct source_overflow *overflow = source->overflow;
    buffer_add(&source->window, overflow->window.bytes, overflow->window.size);
    source->fill = overflow->fill;
    source->is_drained = overflow->is_drained;
    source->error = overflow->error;
    overflow->error = NULL;
    source_overflow_free(overflow);
    source->overflow = NULL;
}

bool source_overflow_read(const struct source_overflow *overflow, uint64_t *position,
                          struct buffer *out)
{
    struct piece piece;
    if (*position == overflow->size ||
        file_read_at(overflow->file, *position, &piece, sizeof piece) != sizeof piece)
        return false;
    uint8_t packed[SOURCE_READ_BYTES / LEAST_PACKING];
    uint8_t *room = buffer_room(out, piece.size);
    bool is_packed = piece.stored_size != piece.size;
    if (file_read_at(overflow->file, *position + sizeof piece, is_packed ? packed : room,
                     piece.stored_size) != piece.stored_size ||
        (is_packed && ZSTD_decompress(room, piece.size, packed, piece.stored_size) != piece.size))
        return false;
    *position += sizeof piece + piece.stored_size;
    out->size += piece.size;
    return true;
}

static void fill_from_overflow(struct source *source)
{
    struct source_overflow *overflow = source->overflow;
    if (overflow->given == overflow->size)
        resume(source);
    else if (!source_overflow_read(overflow, &overflow->given, &source->window))
        source->error = error_with_fix(
            error_from_errno(errno, "cannot read the temporary copy of '%s'", source->name),
            "Set TMPDIR to another folder.");
}

/* Returns how many of the source's bytes it took. A write past `ulimit -f` would end us. */
static uint64_t copy_out(struct source *source, int file, uint64_t limit, uint64_t *file_size)
{
    struct rlimit allowed = {0};
    getrlimit(RLIMIT_FSIZE, &allowed);
    uint64_t size = 0;
    unsigned untried = 0;
    for (struct cursor part;
         size <= limit && (part = source_peek(source, SOURCE_READ_BYTES)).left;) {
        uint8_t packed[SOURCE_READ_BYTES / LEAST_PACKING];
        size_t taken = MIN(part.left, SOURCE_READ_BYTES);
        size_t stored =
            untried ? 0 : ZSTD_compress(packed, taken / LEAST_PACKING, part.at, taken, 1);
        bool is_packed = !untried && !ZSTD_isError(stored);
        if (!is_packed)
            untried = untried ? untried - 1 : UNTRIED_PIECES;
        struct piece piece = {taken, is_packed ? stored : taken};
        uint64_t end = *file_size + sizeof piece + piece.stored_size;
        if (end > allowed.rlim_cur || !file_write_all(file, &piece, sizeof piece) ||
            !file_write_all(file, is_packed ? packed : part.at, piece.stored_size))
            break;
        *file_size = end;
        size += taken;
        source->used += taken;
    }
    return size;
}

uint64_t source_overflow_measure(struct source *source, uint64_t limit)
{
    size_t held = source_peek(source, SOURCE_OVERFLOW_START).left;
    int file = source->is_drained ? -1 : open_temporary();
    if (file < 0)
        return held;
    uint64_t file_size = 0;
    uint64_t size = copy_out(source, file, limit, &file_size);
    buffer_consume(&source->window, source->used);
    struct source_overflow overflow = {.file = file,
                                       .size = file_size,
                                       .window = source->window,
                                       .fill = source->fill,
                                       .is_drained = source->is_drained,
                                       .error = source->error};
    source->overflow = bytes_copy(&overflow, sizeof overflow);
    source->window = (struct buffer){0};
    source->used = 0;
    source->fill = fill_from_overflow;
    source->is_drained = false;
    source->error = NULL;
    return size + overflow.window.size;
}

void source_overflow_free(struct source_overflow *overflow)
{
    if (!overflow)
        return;
    close_descriptor_at(&overflow->file);
    buffer_free(&overflow->window);
    error_free(overflow->error);
    free(overflow);
}
