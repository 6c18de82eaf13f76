#include "perf_data/header.h"

#include <sys/utsname.h>

#include "base/buffer.h"

#define SOURCE_LIMIT 4096
#define BUILD_ID_FIELD_BYTES 24
#define UPDATE_OF_NAME 2
#define WORD sizeof(uint64_t)

enum feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_MACHINE = 6,
    FEATURE_CPUS = 7,
    FEATURE_COMMAND = 11,
    FEATURE_EVENTS = 12,
    FEATURE_CLOCK = 29,
};

enum tool_record {
    TOOL_ATTRIBUTES = 64,
    TOOL_BUILD_ID = 67,
    TOOL_EVENT_UPDATE = 78,
    TOOL_TICK_RATE = 79,
    TOOL_FEATURE = 80,
};

struct error *perf_header_add_source(struct perf_header *header, struct cursor attributes,
                                     struct cursor ids)
{
    if (attributes.left < PERF_ATTR_SIZE_VER0 || ids.failed)
        return error_new("an event's description is cut short");
    if (header->sources.count == SOURCE_LIMIT)
        return error_new("it has more than %d events", SOURCE_LIMIT);
    struct perf_source source = {0};
    memcpy(&source.attributes, attributes.at, MIN(attributes.left, sizeof source.attributes));
    vector_push(&header->sources, source);
    while (ids.left >= WORD)
        map_put(&header->source_numbers, cursor_u64(&ids), header->sources.count);
    return NULL;
}

struct perf_source *perf_header_source(const struct perf_header *header, uint64_t id)
{
    uint64_t number = map_get(&header->source_numbers, id);
    return number ? &header->sources.items[number - 1] : NULL;
}

static void replace_text(char **text, struct cursor bytes)
{
    free(*text);
    *text = bytes.left && *bytes.at ? text_copy_n((const char *)bytes.at, bytes.left) : NULL;
}

static struct cursor read_string(struct cursor *in)
{
    return cursor_take(in, cursor_u32(in));
}

static void read_command(struct perf_header *header, struct cursor *in)
{
    CLEANUP(buffer_free) struct buffer command = {0};
    for (uint32_t count = cursor_u32(in); count && !in->failed; count--) {
        struct cursor word = read_string(in);
        if (command.size)
            buffer_add_byte(&command, ' ');
        if (word.left)
            buffer_add(&command, word.at, strnlen((const char *)word.at, word.left));
    }
    replace_text(&header->command, cursor_over(command.bytes, command.size));
}

static void read_event_names(struct perf_header *header, struct cursor *in)
{
    uint32_t count = cursor_u32(in);
    uint32_t attribute_bytes = cursor_u32(in);
    for (uint32_t i = 0; i < count && !in->failed; i++) {
        cursor_skip(in, attribute_bytes);
        uint64_t id_count = cursor_u32(in);
        struct cursor name = read_string(in);
        struct cursor ids = cursor_take(in, id_count * WORD);
        struct perf_source *source = perf_header_source(header, cursor_u64(&ids));
        if (!source && count == header->sources.count)
            source = &header->sources.items[i];
        if (source)
            replace_text(&source->name, name);
    }
}

static void read_build_id(struct perf_header *header, struct cursor *in)
{
    struct perf_event_header start = {0};
    cursor_copy(in, &start, sizeof start);
    struct cursor entry = cursor_take(in, (uint64_t)start.size - sizeof start);
    cursor_skip(&entry, sizeof(uint32_t));
    struct cursor field = cursor_take(&entry, BUILD_ID_FIELD_BYTES);
    const char *path = cursor_text(&entry);
    unsigned mode = start.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (entry.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
        mode == PERF_RECORD_MISC_GUEST_USER)
        return;
    struct perf_build_id id = {.is_known = true};
    cursor_copy(&field, id.bytes, sizeof id.bytes);
    bool added;
    uint32_t number = interner_add(&header->paths, path, strlen(path), &added);
    if (added)
        vector_push(&header->build_ids, id);
    /* Two files of one name, as in containers: nothing says which mapping is of which. */
    else if (memcmp(header->build_ids.items[number - 1].bytes, id.bytes, sizeof id.bytes) != 0)
        header->build_ids.items[number - 1].is_known = false;
}

static void read_clock(struct perf_header *header, struct cursor *in)
{
    cursor_skip(in, 2 * sizeof(uint32_t));
    uint64_t wall_time = cursor_u64(in);
    header->wall_offset = wall_time - cursor_u64(in);
}

struct error *perf_header_read_feature(struct perf_header *header, uint64_t feature,
                                       struct cursor in)
{
    /* perf leaves a section empty if it could not find out. */
    if (!in.left)
        return NULL;
    switch (feature) {
    case FEATURE_BUILD_IDS:
        while (in.left)
            read_build_id(header, &in);
        break;
    case FEATURE_HOST:
        replace_text(&header->host, read_string(&in));
        break;
    case FEATURE_RELEASE:
        replace_text(&header->release, read_string(&in));
        break;
    case FEATURE_MACHINE:
        replace_text(&header->machine, read_string(&in));
        break;
    case FEATURE_CPUS:
        cursor_skip(&in, sizeof(uint32_t)); /* those that are offline too */
        header->cpus = cursor_u32(&in);
        break;
    case FEATURE_COMMAND:
        read_command(header, &in);
        break;
    case FEATURE_EVENTS:
        read_event_names(header, &in);
        break;
    case FEATURE_CLOCK:
        read_clock(header, &in);
        break;
    default:
        break;
    }
    return cursor_check(&in, "a section of the header");
}

static struct error *read_source_record(struct perf_header *header, struct cursor in)
{
    struct cursor ahead = in;
    cursor_skip(&ahead, sizeof(uint32_t));
    uint32_t size = cursor_u32(&ahead);
    struct cursor attributes = cursor_take(&in, size ? size : PERF_ATTR_SIZE_VER0);
    return perf_header_add_source(header, attributes, in);
}

static void read_update(struct perf_header *header, struct cursor in)
{
    uint64_t kind = cursor_u64(&in);
    struct perf_source *source = perf_header_source(header, cursor_u64(&in));
    if (source && kind == UPDATE_OF_NAME)
        replace_text(&source->name, in);
}

static void read_tick_rate(struct perf_header *header, struct cursor in)
{
    struct perf_tick_rate rate;
    rate.shift = cursor_u64(&in);
    rate.multiplier = cursor_u64(&in);
    rate.zero = cursor_u64(&in);
    if (!in.failed && rate.shift < 64)
        header->ticks = rate;
}

struct error *perf_header_read_record(struct perf_header *header, struct cursor record)
{
    struct cursor in = record;
    struct perf_event_header start = {0};
    cursor_copy(&in, &start, sizeof start);
    switch (start.type) {
    case TOOL_ATTRIBUTES:
        return read_source_record(header, in);
    case TOOL_FEATURE: {
        uint64_t feature = cursor_u64(&in);
        return perf_header_read_feature(header, feature, in);
    }
    case TOOL_BUILD_ID:
        read_build_id(header, &record);
        break;
    case TOOL_EVENT_UPDATE:
        read_update(header, in);
        break;
    case TOOL_TICK_RATE:
        read_tick_rate(header, in);
        break;
    default:
        break;
    }
    return NULL;
}

struct perf_build_id perf_header_build_id(const struct perf_header *header, const char *path)
{
    uint32_t number = interner_find(&header->paths, path, strlen(path));
    return number ? header->build_ids.items[number - 1] : (struct perf_build_id){0};
}

bool perf_build_id_matches(const struct perf_build_id *id, const uint8_t *bytes, size_t size)
{
    uint8_t padded[PERF_BUILD_ID_BYTES] = {0};
    if (!size)
        return false;
    memcpy(padded, bytes, MIN(size, sizeof padded));
    return memcmp(padded, id->bytes, sizeof padded) == 0;
}

bool perf_header_is_of_this_host(const struct perf_header *header)
{
    struct utsname ours;
    return header->host && header->release && uname(&ours) == 0 &&
           strcmp(header->host, ours.nodename) == 0 && strcmp(header->release, ours.release) == 0;
}

void perf_header_free(struct perf_header *header)
{
    vector_each (source, &header->sources)
        free(source->name);
    vector_free(&header->sources);
    map_free(&header->source_numbers);
    interner_free(&header->paths);
    vector_free(&header->build_ids);
    free(header->host);
    free(header->release);
    free(header->machine);
    free(header->command);
    free(header->folder);
}
