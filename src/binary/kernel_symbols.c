#include "binary/kernel_symbols.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/arena.h"
#include "base/search.h"
#include "base/vector.h"

#define LINE_LIMIT 1024
#define LINE_COUNT_LIMIT 4000000
#define PAGE_BYTES UINT64_C(4096)
#define FUNCTION_LIMIT (64 * PAGE_BYTES)

struct kernel_symbol {
    uint64_t address;
    const char *name; /* NULL for what is no function, and only ends the one before */
    uint32_t module;  /* changes from one module to the next */
};

struct kernel_symbols {
    VECTOR(struct kernel_symbol) all;
    struct arena names;
    char module_name[LINE_LIMIT];
    uint32_t module;
};

static bool is_function(char type, const char *name)
{
    return strchr("tTwW", type) && strcmp(name, "_etext") != 0 && strcmp(name, "_einittext") != 0;
}

/* "ffffffff81000000 T name", and perhaps a tab and "[module]". */
static void add_line(struct kernel_symbols *symbols, char *line)
{
    char *rest;
    struct kernel_symbol symbol = {.address = strtoull(line, &rest, 16)};
    if (symbol.address == 0 || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    char *name = rest + 3;
    char *module = name + strcspn(name, "\t\n");
    if (strcmp(module, symbols->module_name) != 0) {
        snprintf(symbols->module_name, sizeof symbols->module_name, "%s", module);
        symbols->module++;
    }
    symbol.module = symbols->module;
    name[strcspn(name, ".\t\n")] = '\0';
    if (*name && is_function(rest[1], name))
        symbol.name = arena_copy_text(&symbols->names, name);
    vector_push(&symbols->all, symbol);
}

static size_t obscurity(const struct kernel_symbol *symbol)
{
    return symbol->name ? strspn(symbol->name, "_") : SIZE_MAX;
}

/* The best name of an address comes last. */
static int compare_symbols(const void *left, const void *right)
{
    const struct kernel_symbol *a = left;
    const struct kernel_symbol *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (obscurity(a) != obscurity(b) || !a->name || !b->name)
        return COMPARE(obscurity(b), obscurity(a));
    return strcmp(b->name, a->name);
}

struct error *kernel_symbols_load(const char *path, struct kernel_symbols **symbols)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno(errno, "cannot open '%s'", path);
    struct kernel_symbols *loaded = allocate_zeroed(1, sizeof *loaded);
    char line[LINE_LIMIT];
    for (size_t count = 0; count < LINE_COUNT_LIMIT && fgets(line, sizeof line, file); count++)
        add_line(loaded, line);
    fclose(file);
    if (loaded->all.count == 0) {
        kernel_symbols_free(loaded);
        return error_with_fix(error_new("the kernel hides the addresses in '%s'", path),
                              "Run as root, or set the sysctls kernel.kptr_restrict=0 and "
                              "kernel.perf_event_paranoid=1.");
    }
    vector_sort(&loaded->all, compare_symbols);
    *symbols = loaded;
    return NULL;
}

const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address,
                                struct symbol *bounds)
{
    const struct kernel_symbol *all = symbols->all.items;
    size_t next = search_count_up_to(all, symbols->all.count, address, address);
    if (next == 0 || !all[next - 1].name)
        return NULL;
    /* The file gives no sizes. Unlisted code may follow a module's last function, a page on. */
    const struct kernel_symbol *symbol = &all[next - 1];
    uint64_t size = next < symbols->all.count ? all[next].address - symbol->address : UINT64_MAX;
    if (size > FUNCTION_LIMIT || all[next].module != symbol->module)
        size = MIN(size, PAGE_BYTES - symbol->address % PAGE_BYTES);
    if (address - symbol->address >= size)
        return NULL;
    *bounds = (struct symbol){symbol->address, size};
    return symbol->name;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
    if (!symbols)
        return;
    vector_free(&symbols->all);
    arena_free(&symbols->names);
    free(symbols);
}
