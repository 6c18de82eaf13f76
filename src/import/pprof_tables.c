#include "import/pprof_tables.h"

#include <inttypes.h>

#include "base/text.h"
#include "binary/symbol_name.h"
#include "profile/profile.h"

/* Field numbers. Each kind of item has its id first. */
#define ITEM_ID 1
enum {
    MAPPING_START = 2,
    MAPPING_OFFSET = 4,
    MAPPING_FILE,
    MAPPING_FIELDS
};
enum {
    LOCATION_MAPPING = 2,
    LOCATION_ADDRESS,
    LOCATION_LINE,
    LOCATION_FIELDS
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER,
    LINE_FIELDS
};
enum {
    FUNCTION_NAME = 2,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE,
    FUNCTION_LINE,
    FUNCTION_FIELDS
};

void pprof_tables_fail(struct pprof_tables *tables, const uint8_t *place, const char *cause)
{
    if (tables->fault)
        return;
    tables->fault = place;
    tables->fault_cause = cause;
}

static void add_item(struct pprof_tables *tables, struct map *items, struct cursor message)
{
    uint64_t fields[ITEM_ID + 1];
    if (!protobuf_read_numbers(message, fields, COUNT_OF(fields)))
        pprof_tables_fail(tables, message.at, "an entry of a table is damaged");
    else if (!fields[ITEM_ID] || map_get(items, fields[ITEM_ID]))
        pprof_tables_fail(tables, message.at, "an entry of a table has no id of its own");
    else
        map_put_pointer(items, fields[ITEM_ID],
                        arena_copy(&tables->arena, &message, sizeof message));
}

void pprof_tables_read(struct pprof_tables *tables, struct cursor profile)
{
    const uint8_t *place = profile.at;
    for (struct protobuf_field field; !tables->fault && protobuf_next(&profile, &field);
         place = profile.at) {
        if (field.number == PPROF_STRING)
            vector_push(&tables->strings,
                        arena_copy(&tables->arena, field.bytes.at, field.bytes.left));
        else if (field.number == PPROF_MAPPING)
            add_item(tables, &tables->mappings, field.bytes);
        else if (field.number == PPROF_LOCATION)
            add_item(tables, &tables->locations, field.bytes);
        else if (field.number == PPROF_FUNCTION)
            add_item(tables, &tables->functions, field.bytes);
    }
    if (profile.failed)
        pprof_tables_fail(tables, place, "a field is damaged, or cut off");
}

const char *pprof_tables_string(struct pprof_tables *tables, uint64_t index, const uint8_t *place)
{
    if (index < tables->strings.count)
        return tables->strings.items[index];
    pprof_tables_fail(tables, place, "a text is not in the table of texts");
    return "";
}

/* Lines are signed, and Java has negative ones for native methods. */
static uint32_t line_of(uint64_t field)
{
    return field <= INT32_MAX ? field : 0;
}

static uint32_t find_function(struct pprof_tables *tables, uint64_t id, const char *module,
                              const uint8_t *place)
{
    const struct cursor *message = map_get_pointer(&tables->functions, id);
    if (!message) {
        pprof_tables_fail(tables, place, "a location names a function that is not there");
        return 0;
    }
    uint64_t fields[FUNCTION_FIELDS];
    protobuf_read_numbers(*message, fields, COUNT_OF(fields));
    struct readable_name readable = {pprof_tables_string(tables, fields[FUNCTION_NAME], place),
                                     NULL};
    if (!*readable.name)
        readable.name = pprof_tables_string(tables, fields[FUNCTION_SYSTEM_NAME], place);
    CLEANUP(arena_free) struct arena arena = {0};
    if (symbol_name_is_mangled(readable.name))
        readable = symbol_name_readable(readable.name, &arena);
    struct import_function function = {
        .name = *readable.name ? readable.name : UNKNOWN_NAME,
        .signature = readable.signature,
        .module = module,
        .file = pprof_tables_string(tables, fields[FUNCTION_FILE], place),
        .line = line_of(fields[FUNCTION_LINE])};
    return builder_function(tables->builder, &function);
}

/* Where its function starts is not known, so each address stays apart. */
static uint32_t locate_unnamed(struct builder *builder, const char *module, uint64_t address)
{
    AUTO_FREE char *name =
        *module ? text_format("[unknown in %s at 0x%" PRIx64 "]", path_basename(module), address)
                : text_format("[unknown at 0x%" PRIx64 "]", address);
    return builder_frame(builder, &(struct import_function){.name = name, .module = module}, 0,
                         TIER_UNKNOWN);
}

static uint32_t write_location(struct pprof_tables *tables, struct cursor message)
{
    const uint8_t *place = message.at;
    uint64_t fields[LOCATION_FIELDS];
    uint64_t mapping[MAPPING_FIELDS] = {0};
    protobuf_read_numbers(message, fields, COUNT_OF(fields));
    const struct cursor *mapped = map_get_pointer(&tables->mappings, fields[LOCATION_MAPPING]);
    if (mapped)
        protobuf_read_numbers(*mapped, mapping, COUNT_OF(mapping));
    const char *module = pprof_tables_string(tables, mapping[MAPPING_FILE], place);

    VECTOR(struct scope) scopes = {0};
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        uint64_t line[LINE_FIELDS];
        if (field.number != LOCATION_LINE)
            continue;
        if (!protobuf_read_numbers(field.bytes, line, COUNT_OF(line)))
            pprof_tables_fail(tables, place, "a line of a location is damaged");
        uint32_t function = find_function(tables, line[LINE_FUNCTION], module, place);
        vector_push(&scopes, (struct scope){function, line_of(line[LINE_NUMBER]), NULL});
    }
    /* The file has the innermost first. */
    for (size_t i = 0; i < scopes.count / 2; i++) {
        struct scope inner = scopes.items[i];
        scopes.items[i] = scopes.items[scopes.count - 1 - i];
        scopes.items[scopes.count - 1 - i] = inner;
    }
    uint64_t address = fields[LOCATION_ADDRESS];
    struct location_record location = {.address = address, .scopes = {scopes.items, scopes.count}};
    uint32_t id = scopes.count
                      ? builder_location(tables->builder, &location)
                      : locate_unnamed(tables->builder, module,
                                       address - mapping[MAPPING_START] + mapping[MAPPING_OFFSET]);
    vector_free(&scopes);
    return id;
}

uint32_t pprof_tables_locate(struct pprof_tables *tables, uint64_t id, const uint8_t *place)
{
    uint32_t location = map_get(&tables->written, id);
    if (location)
        return location;
    const struct cursor *message = map_get_pointer(&tables->locations, id);
    if (!message) {
        pprof_tables_fail(tables, place, "a sample names a location that is not there");
        return 0;
    }
    location = write_location(tables, *message);
    map_put(&tables->written, id, location);
    return location;
}

bool pprof_tables_is_truncation(struct pprof_tables *tables, uint64_t id)
{
    const struct cursor *location = map_get_pointer(&tables->locations, id);
    struct cursor message = location ? *location : (struct cursor){0};
    uint64_t line[LINE_FIELDS] = {0};
    size_t lines = 0;
    for (struct protobuf_field field; lines < 2 && protobuf_next(&message, &field);)
        lines += field.number == LOCATION_LINE &&
                 protobuf_read_numbers(field.bytes, line, COUNT_OF(line));
    const struct cursor *function = map_get_pointer(&tables->functions, line[LINE_FUNCTION]);
    uint64_t fields[FUNCTION_FIELDS];
    return lines == 1 && function && protobuf_read_numbers(*function, fields, COUNT_OF(fields)) &&
           strcmp(pprof_tables_string(tables, fields[FUNCTION_NAME], function->at),
                  TRUNCATED_NAME) == 0;
}

void pprof_tables_free(struct pprof_tables *tables)
{
    vector_free(&tables->strings);
    arena_free(&tables->arena);
    map_free(&tables->mappings);
    map_free(&tables->locations);
    map_free(&tables->functions);
    map_free(&tables->written);
}
