#include "perf_data/kernel.h"

#include <elf.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

/* The name of the mapping goes on with that of the symbol whose address is its offset. */
#define KERNEL_PATH "[kernel.kallsyms]"
#define LINE_LIMIT 1024
#define NOTE_ALIGNMENT 4
#define HEXADECIMAL 16

struct kernel_part {
    struct perf_mapping mapping;
    bool is_examined;
    uint64_t shift;            /* from its addresses then to those now */
    uint32_t unknown_location; /* for all of it, if it is not running now */
};

static const struct problem problem_other_kernel = {
    PROBLEM_UNNAMED,
    "the kernel or module that perf sampled is not running here, or hides its addresses",
    "Open the recording as root where it was made, or open the output of `perf script`.",
};

void past_kernel_map(struct past_kernel *kernel, const struct perf_mapping *mapping)
{
    struct kernel_part *part = arena_allocate(&kernel->arena, sizeof *part);
    *part = (struct kernel_part){.mapping = *mapping};
    part->mapping.path = arena_copy_text(&kernel->arena, mapping->path);
    struct range range = {mapping->start, mapping->start + mapping->size, part};
    for (struct range old; range_map_take(&kernel->parts, range.start, range.end, &old);) {
        /* Old versions of perf give each part all the addresses above its start. */
        if (old.start < range.start)
            range_map_insert(&kernel->parts, (struct range){old.start, range.start, old.value});
    }
    range_map_insert(&kernel->parts, range);
}

static struct cursor take_padded(struct cursor *in, uint32_t size)
{
    struct cursor bytes = cursor_take(in, size);
    cursor_skip(in, -size % NOTE_ALIGNMENT);
    return bytes;
}

static bool notes_have_build_id(const char *path, const struct perf_build_id *id)
{
    CLEANUP(buffer_free) struct buffer notes = {0};
    error_free(file_read(path, MIB, &notes));
    for (struct cursor in = cursor_over(notes.bytes, notes.size); in.left;) {
        Elf64_Nhdr note = {0};
        cursor_copy(&in, &note, sizeof note);
        struct cursor owner = take_padded(&in, note.n_namesz);
        struct cursor body = take_padded(&in, note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && strcmp(cursor_text(&owner), "GNU") == 0)
            return perf_build_id_matches(id, body.at, body.left);
    }
    return false;
}

/* 0 if it is absent or hidden. */
static uint64_t find_running_symbol(const char *name)
{
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return 0;
    AUTO_FREE char *ending = text_format(" %s\n", name);
    uint64_t address = 0;
    for (char line[LINE_LIMIT]; fgets(line, sizeof line, file);) {
        if (text_ends_with(line, ending)) {
            address = strtoull(line, NULL, HEXADECIMAL);
            break;
        }
    }
    fclose(file);
    return address;
}

static struct perf_build_id find_build_id(const struct past_kernel *kernel,
                                          const struct kernel_part *part, const char *path)
{
    const struct perf_build_id *own = &part->mapping.build_id;
    return own->is_known ? *own : perf_header_build_id(kernel->header, path);
}

/* It lies elsewhere after each boot. So without a build id, the same place has to be the proof. */
static bool find_kernel(const struct past_kernel *kernel, struct kernel_part *part,
                        const char *symbol)
{
    struct perf_build_id id = find_build_id(kernel, part, KERNEL_PATH);
    if (!part->mapping.offset || (id.is_known ? !notes_have_build_id("/sys/kernel/notes", &id)
                                              : !perf_header_is_of_this_host(kernel->header)))
        return false;
    uint64_t address = find_running_symbol(symbol);
    part->shift = address - part->mapping.offset;
    return address && (id.is_known || part->shift == 0);
}

/* From "/lib/modules/.../dm-mod.ko.xz" or "[dm_mod]". */
static char *module_name(const char *path)
{
    const char *start = path_basename(path);
    start += *start == '[';
    char *name = text_copy_n(start, strcspn(start, ".]"));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static bool find_module(const struct past_kernel *kernel, struct kernel_part *part)
{
    AUTO_FREE char *name = module_name(part->mapping.path);
    AUTO_FREE char *notes = text_format("/sys/module/%s/notes/.note.gnu.build-id", name);
    AUTO_FREE char *start = text_format("/sys/module/%s/sections/.text", name);
    struct perf_build_id id = find_build_id(kernel, part, part->mapping.path);
    if (id.is_known ? !notes_have_build_id(notes, &id)
                    : !perf_header_is_of_this_host(kernel->header))
        return false;
    CLEANUP(buffer_free) struct buffer text = {0};
    error_free(file_read(start, LINE_LIMIT, &text));
    uint64_t address = strtoull(buffer_text(&text), NULL, HEXADECIMAL);
    return address && address == part->mapping.start;
}

static uint32_t write_unknown(struct past_kernel *kernel, const char *module, const char *title)
{
    struct journal *journal = kernel->journal;
    struct location_record location = {.id = journal_new_location(journal),
                                       .tier = TIER_KERNEL,
                                       .problem = journal_problem(journal, &problem_other_kernel)};
    AUTO_FREE char *name = text_format("[unknown in %s]", title);
    catalog_unknown_location(&journal->catalog, location, name,
                             catalog_module(&journal->catalog, module, (struct byte_span){0}));
    return location.id;
}

static uint32_t locate_stray(struct past_kernel *kernel)
{
    if (!kernel->stray_location)
        kernel->stray_location = write_unknown(kernel, "[kernel]", "the kernel");
    return kernel->stray_location;
}

static void examine(struct past_kernel *kernel, struct kernel_part *part)
{
    const char *path = part->mapping.path;
    const char *symbol = text_after(path, KERNEL_PATH);
    part->is_examined = true;
    if (symbol && !find_kernel(kernel, part, symbol))
        part->unknown_location = locate_stray(kernel);
    else if (!symbol && !find_module(kernel, part))
        part->unknown_location = write_unknown(kernel, path, path_basename(path));
}

uint32_t past_kernel_locate(struct past_kernel *kernel, uint64_t address)
{
    const struct range *range = range_map_find(&kernel->parts, address);
    if (!range)
        return locate_stray(kernel);
    struct kernel_part *part = range->value;
    if (!part->is_examined)
        examine(kernel, part);
    if (part->unknown_location)
        return part->unknown_location;
    return journal_native_location(kernel->journal, NULL, address + part->shift, false);
}

void past_kernel_free(struct past_kernel *kernel)
{
    range_map_free(&kernel->parts);
    arena_free(&kernel->arena);
}
