#include "binary/binary_parts.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "binary/cfi_table.h"
#include "binary/plt.h"
#include "binary/unsized.h"

#define PAGE_BYTES UINT64_C(4096)

enum unwind_source {
    EH_FRAME,
    DEBUG_FRAME,
    INSTALLED_DEBUG_FRAME,
    UNWIND_SOURCE_COUNT
};

struct binary {
    atomic_uint references;
    struct binary_info info;
    struct located_file location;
    struct dynamic dynamic;
    char *soname;
    /* Made on first use. Two threads may both make one, so that neither waits; the first stays. */
    struct cfi_table *_Atomic unwind_tables[UNWIND_SOURCE_COUNT];
    struct spans *_Atomic functions;
};

/* A descriptor of our own, or -1 where the directory is our root anyway, as it mostly is. */
static int keep_root(int root)
{
    struct statx theirs;
    struct statx ours;
    unsigned wanted = STATX_INO | STATX_MNT_ID;
    if (root < 0 || (statx(root, "", AT_EMPTY_PATH, wanted, &theirs) == 0 &&
                     statx(AT_FDCWD, "/", 0, wanted, &ours) == 0 &&
                     (theirs.stx_mask & ours.stx_mask & wanted) == wanted &&
                     theirs.stx_mnt_id == ours.stx_mnt_id && theirs.stx_ino == ours.stx_ino))
        return -1;
    return fcntl(root, F_DUPFD_CLOEXEC, 0);
}

static struct binary *binary_new(struct elf_file *file, const char *path, int root)
{
    struct binary *binary = allocate_zeroed(1, sizeof *binary);
    atomic_init(&binary->references, 1);
    binary->location =
        (struct located_file){.file = file, .path = text_copy(path), .root = keep_root(root)};
    binary->dynamic = dynamic_read(file);
    binary->soname =
        binary->dynamic.soname
            ? elf_section_text(file, &binary->dynamic.symbols.strings, binary->dynamic.soname)
            : text_copy("");
    binary->info = (struct binary_info){.path = binary->location.path,
                                        .soname = binary->soname,
                                        .build_id = file->build_id.bytes,
                                        .build_id_size = file->build_id.size,
                                        .word_size = file->word_size,
                                        .machine = file->machine,
                                        .entry = file->entry};
    return binary;
}

struct error *binary_open(int descriptor, const char *path, int root, struct binary **binary)
{
    struct elf_file *file;
    TRY(error_with_context(elf_file_open(descriptor, &file), "cannot read '%s'", path));
    *binary = binary_new(file, path, root);
    return NULL;
}

struct binary *binary_open_path(const char *path)
{
    struct binary *binary = NULL;
    int descriptor = file_open_regular(-1, path, 0);
    if (descriptor >= 0)
        error_free(binary_open(descriptor, path, -1, &binary));
    return binary;
}

struct error *binary_open_image(const void *bytes, size_t size, const char *name,
                                struct binary **binary)
{
    struct elf_file *file;
    TRY(error_with_context(elf_file_open_image(bytes_copy(bytes, size), size, &file),
                           "cannot read '%s'", name));
    *binary = binary_new(file, name, -1);
    return NULL;
}

struct binary *binary_retain(struct binary *binary)
{
    if (binary)
        atomic_fetch_add(&binary->references, 1);
    return binary;
}

static void free_functions(struct spans *functions)
{
    if (functions)
        spans_free(functions);
    free(functions);
}

void binary_release(struct binary *binary)
{
    if (!binary || atomic_fetch_sub(&binary->references, 1) > 1)
        return;
    for (size_t source = 0; source < UNWIND_SOURCE_COUNT; source++)
        cfi_table_free(binary->unwind_tables[source]);
    free_functions(binary->functions);
    close_descriptor_at(&binary->location.root);
    located_file_close(&binary->location);
    free(binary->soname);
    free(binary);
}

const struct binary_info *binary_info(const struct binary *binary)
{
    return &binary->info;
}

const struct located_file *binary_location(const struct binary *binary)
{
    return &binary->location;
}

const struct dynamic *binary_dynamic(const struct binary *binary)
{
    return &binary->dynamic;
}

bool binary_address_of_mapping(const struct binary *binary, uint64_t offset, uint64_t *address)
{
    /* Segments may share a page. Best is an executable one; among equals, one that starts here. */
    int best = 0;
    vector_each (segment, &binary->location.file->segments) {
        uint64_t first_page = segment->offset & ~(PAGE_BYTES - 1);
        if (segment->type != PT_LOAD || offset < first_page ||
            offset >= segment->offset + segment->size)
            continue;
        int merit = 1 + (segment->flags & PF_X ? 2 : 0) + (offset == first_page);
        if (merit > best) {
            best = merit;
            *address = segment->address + offset - segment->offset;
        }
    }
    return best > 0;
}

static bool bounds_of(const struct elf_section *section, struct symbol *bounds)
{
    if (section)
        *bounds = (struct symbol){section->address, section->size};
    return section != NULL;
}

bool binary_find_section(const struct binary *binary, const char *name, struct symbol *bounds)
{
    return bounds_of(elf_file_section(binary->location.file, name), bounds);
}

bool binary_find_zeroed_data(const struct binary *binary, struct symbol *bounds)
{
    return bounds_of(elf_file_section_header(binary->location.file, ".bss"), bounds);
}

size_t binary_read(const struct binary *binary, uint64_t address, void *bytes, size_t size)
{
    uint64_t offset;
    uint64_t available = elf_file_locate(binary->location.file, address, &offset);
    size = MIN(size, available);
    return size && elf_file_read(binary->location.file, offset, bytes, size) ? size : 0;
}

bool binary_find_export(struct binary *binary, const char *name, struct symbol *symbol)
{
    struct elf_symbol found;
    if (!dynamic_find(&binary->dynamic, name, &found))
        return false;
    *symbol = (struct symbol){found.address, found.size};
    return true;
}

void binary_find_symbols(struct binary *binary, struct symbol_search *searches, size_t count)
{
    for (size_t i = 0; i < count; i++)
        searches[i].is_found = binary_find_export(binary, searches[i].name, &searches[i].symbol);
    struct symbol_table table = symbol_table_of_section(binary->location.file, ".symtab");
    symbol_table_search(&table, searches, count);
}

bool binary_find_symbol(struct binary *binary, const char *name, struct symbol *symbol)
{
    struct symbol_search search = {.name = name};
    binary_find_symbols(binary, &search, 1);
    if (search.is_found)
        *symbol = search.symbol;
    return search.is_found;
}

static struct cfi_table *read_unwind_table(const struct binary *binary, enum unwind_source source)
{
    if (source == EH_FRAME)
        return cfi_table_of_eh_frame(binary->location.file);
    if (source == DEBUG_FRAME)
        return cfi_table_of_debug_frame(binary->location.file);
    CLEANUP(located_file_close) struct located_file debug = debug_file_find(&binary->location);
    return cfi_table_of_debug_frame(debug.file);
}

static struct cfi_table *unwind_table(struct binary *binary, enum unwind_source source)
{
    struct cfi_table *table = binary->unwind_tables[source];
    if (table)
        return table;
    struct cfi_table *made = read_unwind_table(binary, source);
    if (atomic_compare_exchange_strong(&binary->unwind_tables[source], &table, made))
        return made;
    cfi_table_free(made);
    return table;
}

bool binary_unwind_row(struct binary *binary, uint64_t address, struct cfi_row *row)
{
    /* Any other machine, x32 among them, numbers its registers differently. */
    if (binary->info.machine != (binary->info.word_size == 8 ? EM_X86_64 : EM_386))
        return false;
    for (enum unwind_source source = 0; source < UNWIND_SOURCE_COUNT; source++)
        if (cfi_table_find(unwind_table(binary, source), address, row))
            return true;
    return false;
}

uint64_t binary_next_unwind_entry(struct binary *binary, uint64_t address)
{
    uint64_t next = UINT64_MAX;
    for (enum unwind_source source = 0; source < UNWIND_SOURCE_COUNT; source++) {
        uint64_t start = cfi_table_next_start(unwind_table(binary, source), address);
        next = MIN(next, start);
    }
    return next;
}

static void add_functions(struct spans *functions, struct symbol_table table)
{
    struct symbol_reader reader = {.table = &table};
    for (struct elf_symbol symbol; symbol_reader_next(&reader, &symbol);)
        if (elf_symbol_is_code(table.file, &symbol))
            spans_add(functions, symbol.address, symbol.size, 0);
}

static const struct spans *function_spans(struct binary *binary)
{
    struct spans *functions = binary->functions;
    if (functions)
        return functions;
    struct spans *made = allocate_zeroed(1, sizeof *made);
    add_functions(made, symbol_table_of_section(binary->location.file, ".symtab"));
    add_functions(made, dynamic_symbols(&binary->dynamic));
    spans_sort(made);
    if (atomic_compare_exchange_strong(&binary->functions, &functions, made))
        return made;
    free_functions(made);
    return functions;
}

bool binary_start_up_section(const struct binary *binary, uint64_t address, struct symbol *bounds)
{
    vector_each (section, &binary->location.file->sections) {
        if (address - section->address < section->size &&
            (strcmp(section->name, ".init") == 0 || strcmp(section->name, ".fini") == 0)) {
            *bounds = (struct symbol){section->address, section->size};
            return true;
        }
    }
    return false;
}

bool binary_function_bounds(struct binary *binary, uint64_t address, struct symbol *bounds)
{
    if (plt_entry_bounds(binary->location.file, address, bounds) ||
        binary_start_up_section(binary, address, bounds) ||
        unsized_linker_entry_bounds(binary, address, bounds))
        return true;
    const struct spans *functions = function_spans(binary);
    const struct span *span = spans_find(functions, address);
    if (span)
        *bounds = (struct symbol){span->start, span->size};
    return span || (elf_file_section(binary->location.file, ".symtab") &&
                    unsized_label_bounds(binary, functions, address, bounds));
}
