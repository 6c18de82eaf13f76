#include "import/gecko/libraries.h"

#include <inttypes.h>
#include <strings.h>

#include "base/search.h"
#include "base/text.h"
#include "binary/names.h"
#include "profile/profile.h"

struct gecko_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *path;
    const char *build_id; /* in hexadecimal */
};

struct gecko_file {
    struct names *names; /* NULL unless it is here, with the same build id */
    uint64_t entry;
    char *real_path; /* by which a recording knows it; or NULL */
};

static int lowest_first(const void *left, const void *right)
{
    return COMPARE(((const struct gecko_mapping *)left)->start,
                   ((const struct gecko_mapping *)right)->start);
}

void gecko_libraries_enter(struct gecko_libraries *libraries, const struct json_value *list)
{
    libraries->mappings.count = 0;
    json_each (library, list) {
        struct gecko_mapping mapping = {json_to_count(json_get(library, "start"), 1),
                                        json_to_count(json_get(library, "end"), 1),
                                        json_to_count(json_get(library, "offset"), 1),
                                        json_to_text(json_get(library, "path")),
                                        json_to_text(json_get(library, "codeId"))};
        uint32_t number = interner_add_text(&libraries->build_ids, mapping.build_id);
        if (*mapping.build_id && *mapping.path)
            map_put(&libraries->paths, number, (uintptr_t)mapping.path);
        /* A process from the fork server has no path for its program, but its parent has. */
        if (!*mapping.path)
            mapping.path = map_get_pointer(&libraries->paths, number);
        if (mapping.path)
            vector_push(&libraries->mappings, mapping);
    }
    vector_sort(&libraries->mappings, lowest_first);
}

static const struct gecko_mapping *find_mapping(const struct gecko_libraries *libraries,
                                                uint64_t address)
{
    const struct gecko_mapping *mappings = libraries->mappings.items;
    size_t count = search_count_up_to(mappings, libraries->mappings.count, start, address);
    return count && address < mappings[count - 1].end ? &mappings[count - 1] : NULL;
}

bool gecko_libraries_contain(const struct gecko_libraries *libraries, uint64_t address)
{
    return find_mapping(libraries, address) != NULL;
}

static bool has_build_id(const struct binary_info *info, const char *build_id)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    for (size_t i = 0; i < info->build_id_size; i++)
        buffer_add_format(&text, "%02x", info->build_id[i]);
    return *build_id && strcasecmp(buffer_text(&text), build_id) == 0;
}

static struct gecko_file open_file(const struct gecko_mapping *mapping)
{
    struct gecko_file file = {0};
    struct binary *binary = binary_open_path(mapping->path);
    if (!binary)
        return file;
    if (has_build_id(binary_info(binary), mapping->build_id))
        file = (struct gecko_file){names_open(binary), binary_info(binary)->entry,
                                   realpath(mapping->path, NULL)};
    binary_release(binary);
    return file;
}

static const struct gecko_file *find_file(struct gecko_libraries *libraries,
                                          const struct gecko_mapping *mapping)
{
    AUTO_FREE char *key = text_format("%s %s", mapping->build_id, mapping->path);
    uint32_t number = interner_add_text(&libraries->file_keys, key);
    if (number > libraries->files.count)
        vector_push(&libraries->files, open_file(mapping));
    return &libraries->files.items[number - 1];
}

static uint32_t locate_unknown(struct builder *builder, const char *path, uint64_t address,
                               const char *cause, const char *fix)
{
    AUTO_FREE char *name =
        path ? text_format("[unknown in %s]", path_basename(path)) : text_copy(UNKNOWN_NAME);
    struct import_function function = {.name = name, .module = path};
    struct location_record location = {.address = address,
                                       .tier = path ? TIER_NATIVE : TIER_UNKNOWN,
                                       .problem =
                                           builder_problem(builder, PROBLEM_UNNAMED, cause, fix)};
    return builder_frame_at(builder, &function, location);
}

static uint32_t locate_named(struct builder *builder, const char *path, uint64_t address,
                             const struct native_name *name)
{
    struct scope scopes[NATIVE_SCOPE_LIMIT];
    for (size_t i = 0; i < name->scope_count; i++) {
        const struct native_scope *native = &name->scopes[i];
        struct import_function function = {.name = native->name,
                                           .signature = native->signature,
                                           .module = path,
                                           .file = native->file,
                                           .line = native->first_line};
        scopes[i] = (struct scope){.function = builder_function(builder, &function),
                                   .line = *native->line_file ? 0 : native->line};
    }
    struct location_record location = {
        .address = address, .tier = TIER_NATIVE, .scopes = {scopes, name->scope_count}};
    return builder_location(builder, &location);
}

/* Code with bounds but no symbol is named by where it starts, as in a recording. */
static uint32_t locate_stripped(struct builder *builder, const char *path, uint64_t address,
                                struct symbol bounds)
{
    static const char fix[] = "Install its debug symbols, or set DEBUGINFOD_URLS.";
    AUTO_FREE char *cause =
        text_format(bounds.size ? "functions in %s have no symbols, and show as offsets"
                                : "code in %s has neither a symbol nor an unwind entry",
                    path);
    if (!bounds.size)
        return locate_unknown(builder, path, address, cause, fix);
    AUTO_FREE char *name = text_format("%s+0x%" PRIx64, path_basename(path), bounds.address);
    struct import_function function = {.name = name, .module = path};
    struct location_record location = {
        .address = address,
        .tier = TIER_NATIVE,
        .problem = builder_problem(builder, PROBLEM_NO_SYMBOLS, cause, fix)};
    return builder_frame_at(builder, &function, location);
}

uint32_t gecko_libraries_locate(struct gecko_libraries *libraries, struct builder *builder,
                                uint64_t address)
{
    const struct gecko_mapping *mapping = find_mapping(libraries, address);
    if (!mapping)
        return locate_unknown(builder, NULL, address, "an address is in none of the libraries",
                              "None: it is code that a JIT made, or a slip of Firefox's walk.");
    const struct gecko_file *file = find_file(libraries, mapping);
    /* Only a program that cannot be moved has its entry where it was loaded. */
    if (file->entry < mapping->start || file->entry >= mapping->end)
        address += mapping->offset - mapping->start;
    if (!file->names) {
        AUTO_FREE char *cause =
            text_format("%s is not on this machine with the profile's build id", mapping->path);
        return locate_unknown(builder, mapping->path, address, cause,
                              "Read the profile where it was taken, before any update.");
    }
    struct native_name name;
    names_find(file->names, address, &name);
    const char *path = file->real_path ? file->real_path : mapping->path;
    return name.scope_count ? locate_named(builder, path, address, &name)
                            : locate_stripped(builder, path, address, name.bounds);
}

void gecko_libraries_free(struct gecko_libraries *libraries)
{
    vector_each (file, &libraries->files) {
        if (file->names)
            names_close(file->names);
        free(file->real_path);
    }
    vector_free(&libraries->files);
    vector_free(&libraries->mappings);
    interner_free(&libraries->file_keys);
    interner_free(&libraries->build_ids);
    map_free(&libraries->paths);
}
