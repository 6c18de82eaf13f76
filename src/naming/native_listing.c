#include "naming/native_listing.h"

#include <inttypes.h>

#include "naming/code_reader.h"
#include "naming/line_writer.h"

void native_scopes_describe(struct catalog *catalog, const struct native_name *name,
                            uint32_t module, struct scope scopes[NATIVE_SCOPE_LIMIT])
{
    for (size_t i = 0; i < name->scope_count; i++) {
        const struct native_scope *native = &name->scopes[i];
        struct source_function function = {.name = native->name,
                                           .signature = native->signature,
                                           .file = native->file,
                                           .line = native->first_line};
        scopes[i] = (struct scope){catalog_function(catalog, &function, module), native->line,
                                   native->line_file};
    }
}

static void write_target(struct catalog *catalog, struct names *names, uint32_t code,
                         const struct code_reader *reader)
{
    struct native_name name;
    names_find_symbol(names, reader->target, &name);
    if (!name.scope_count)
        return;
    uint64_t inside = reader->target - name.bounds.address;
    AUTO_FREE char *text = inside ? text_format("%s+0x%" PRIx64, name.scopes[0].name, inside)
                                  : text_copy(name.scopes[0].name);
    struct code_target_record record = {.code = code, .offset = reader->offset, .name = text};
    catalog_add(catalog, &(struct record){RECORD_CODE_TARGET, .code_target = record});
}

static void add_line(struct line_writer *writer, struct names *names, uint32_t module,
                     const struct code_reader *reader)
{
    struct native_name name;
    struct scope scopes[NATIVE_SCOPE_LIMIT];
    names_find(names, reader->address + reader->offset, &name);
    native_scopes_describe(writer->catalog, &name, module, scopes);
    line_writer_add(writer, (struct code_span){reader->offset, reader->end},
                    (struct scope_list){scopes, name.scope_count});
}

void native_listing_write(struct catalog *catalog, const struct binary *binary, struct names *names,
                          struct symbol bounds, uint32_t code)
{
    const struct binary_info *info = binary_info(binary);
    uint32_t module = catalog_module(catalog, info->path,
                                     (struct byte_span){info->build_id, info->build_id_size});
    AUTO_FREE uint8_t *bytes = allocate(bounds.size);
    size_t size = binary_read(binary, bounds.address, bytes, bounds.size);
    struct line_writer writer = {.catalog = catalog, .code = code};
    struct code_reader reader;
    code_reader_init(&reader, (struct byte_span){bytes, size}, bounds.address, info->word_size);
    while (code_reader_next(&reader)) {
        if (reader.target)
            write_target(catalog, names, code, &reader);
        if (names_have_lines(names))
            add_line(&writer, names, module, &reader);
    }
    line_writer_finish(&writer);
}
