#include "perf_data/sections.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define MAGIC "PERFILE2"
#define BIG_ENDIAN_MAGIC "2ELIFREP"
#define MAGIC_BYTES 8
#define PIPE_START_BYTES 16
#define SECTION_LIMIT (64 * MIB)
#define WORD_BITS 64

struct section {
    uint64_t offset;
    uint64_t size;
};

struct file_start {
    char magic[MAGIC_BYTES];
    uint64_t size;
    uint64_t source_bytes;
    struct section sources;
    struct section records;
    struct section unused;
    uint64_t features[PERF_FEATURE_COUNT / WORD_BITS];
};

/* A file is read in place. What cannot be, since it is gzipped or piped, is held whole. */
struct sections {
    int descriptor;
    struct cursor whole;
    uint64_t size;
};

static bool has_magic(struct cursor head, const char *magic)
{
    return head.left >= MAGIC_BYTES && memcmp(head.at, magic, MAGIC_BYTES) == 0;
}

bool perf_sections_recognise(struct cursor head)
{
    return has_magic(head, MAGIC) || has_magic(head, BIG_ENDIAN_MAGIC);
}

static bool is_regular(int descriptor, struct stat *status)
{
    return descriptor >= 0 && fstat(descriptor, status) == 0 && S_ISREG(status->st_mode);
}

static void describe_file(const struct source *source, struct perf_header *header)
{
    while (source->inner)
        source = source->inner;
    struct stat status;
    struct stat named;
    if (!is_regular(source->descriptor, &status))
        return;
    header->end_date = status.st_mtime;
    if (stat(source->name, &named) == 0 && named.st_ino == status.st_ino)
        header->folder = text_copy_n(source->name, path_basename(source->name) - source->name);
}

static struct error *open_sections(struct source *source, struct sections *sections)
{
    struct stat status;
    *sections = (struct sections){.descriptor = source->descriptor};
    if (is_regular(source->descriptor, &status) &&
        lseek(source->descriptor, 0, SEEK_CUR) == (off_t)source_peek(source, 0).left) {
        sections->size = status.st_size;
        return NULL;
    }
    sections->descriptor = -1;
    TRY(error_with_fix(source_peek_whole(source, &sections->whole),
                       "Unpack it, and name it as a file."));
    sections->size = sections->whole.left;
    return NULL;
}

/* Failed if the file does not hold it. `room` keeps its bytes. */
static struct cursor fetch(const struct sections *sections, struct section section,
                           struct buffer *room)
{
    if (section.offset > sections->size ||
        section.size > MIN(sections->size - section.offset, SECTION_LIMIT))
        return (struct cursor){.failed = true};
    if (sections->descriptor < 0)
        return cursor_over(sections->whole.at + section.offset, section.size);
    uint8_t *bytes = buffer_room(room, section.size + 1);
    return cursor_over(bytes,
                       file_read_at(sections->descriptor, section.offset, bytes, section.size));
}

static struct section read_section(struct cursor *in)
{
    struct section section = {0};
    cursor_copy(in, &section, sizeof section);
    return section;
}

static struct error *read_sources(const struct sections *sections, const struct file_start *start,
                                  struct perf_header *header)
{
    CLEANUP(buffer_free) struct buffer table = {0};
    CLEANUP(buffer_free) struct buffer ids = {0};
    struct cursor in = fetch(sections, start->sources, &table);
    uint64_t id_bytes = 0;
    do {
        struct cursor attributes = cursor_take(&in, start->source_bytes - sizeof(struct section));
        struct section section = read_section(&in);
        id_bytes += MIN(section.size, SECTION_LIMIT);
        if (id_bytes > sections->size)
            return error_new("the ids of its events are larger than the file");
        TRY(perf_header_add_source(header, attributes, fetch(sections, section, &ids)));
    } while (in.left);
    return NULL;
}

static bool has_feature(const struct file_start *start, unsigned feature)
{
    return start->features[feature / WORD_BITS] >> feature % WORD_BITS & 1;
}

static struct error *read_features(const struct sections *sections, const struct file_start *start,
                                   struct perf_header *header, struct perf_extent *extent)
{
    CLEANUP(buffer_free) struct buffer room = {0};
    struct section entry = {extent->records_end, sizeof entry};
    for (unsigned feature = 0; feature < PERF_FEATURE_COUNT; feature++) {
        if (!has_feature(start, feature))
            continue;
        struct cursor in = fetch(sections, entry, &room);
        struct section section = read_section(&in);
        if (in.failed || section.offset > sections->size ||
            section.size > sections->size - section.offset) {
            extent->is_unfinished = true;
            break;
        }
        TRY(perf_header_read_feature(header, feature, fetch(sections, section, &room)));
        entry.offset += sizeof entry;
    }
    return NULL;
}

static struct error *read_file(struct source *source, const struct file_start *start,
                               struct perf_header *header, struct perf_extent *extent)
{
    struct sections sections;
    TRY(open_sections(source, &sections));
    if (start->records.offset > MIN(sections.size, SECTION_LIMIT))
        return error_new("it ends before its first record");
    TRY(read_sources(&sections, start, header));
    /* perf fills in the size when it ends. */
    extent->is_unfinished =
        !start->records.size || start->records.size > sections.size - start->records.offset;
    if (!extent->is_unfinished) {
        extent->records_end = start->records.offset + start->records.size;
        TRY(read_features(&sections, start, header, extent));
    }
    struct cursor before = source_peek(source, start->records.offset);
    source_skip(source, MIN(before.left, start->records.offset));
    return NULL;
}

struct error *perf_sections_read(struct source *source, struct perf_header *header,
                                 struct perf_extent *extent)
{
    *extent = (struct perf_extent){.records_end = UINT64_MAX};
    describe_file(source, header);
    struct file_start start = {0};
    struct cursor head = source_peek(source, sizeof start);
    memcpy(&start, head.at, MIN(head.left, sizeof start));
    if (!has_magic(head, MAGIC))
        return error_with_fix(error_new("it is of a big-endian machine"),
                              "Open the output of `perf script` instead.");
    if (head.left >= PIPE_START_BYTES && start.size == PIPE_START_BYTES) {
        source_skip(source, PIPE_START_BYTES);
        return NULL;
    }
    if (head.left < sizeof start || start.size < sizeof start)
        return error_new("its header is cut short");
    if (has_feature(&start, PERF_FEATURE_DIRECTORY))
        return error_with_fix(error_new("it is one part of what `perf record --threads` wrote"),
                              "Open the output of `perf script` instead.");
    return read_file(source, &start, header, extent);
}
