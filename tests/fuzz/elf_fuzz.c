/* A binary that a process maps: its headers, symbols, unwind tables, lines and inlines. */
#include "binary/names.h"
#include "fuzz.h"

#define PROBES 24

static void ignore_label(uint64_t offset, const char *name, void *context)
{
    (void)offset, (void)name, (void)context;
}

static void probe(struct binary *binary, struct names *names, uint64_t address)
{
    struct cfi_row row;
    struct symbol bounds;
    struct native_name name;
    struct tail_chain chain;
    binary_unwind_row(binary, address, &row);
    binary_function_bounds(binary, address, &bounds);
    names_find(names, address, &name);
    names_each_label(names, name.bounds, PROBES, ignore_label, NULL);
    names_find_tail_chain(names, address, name.bounds.address, &chain);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct binary *binary;
    struct error *error = binary_open_image(bytes, size, "[fuzz]", &binary);
    if (error) {
        error_free(error);
        return 0;
    }
    struct symbol code = {binary_info(binary)->entry, size};
    struct symbol symbol;
    uint64_t address;
    binary_find_section(binary, ".text", &code);
    binary_find_export(binary, "main", &symbol);
    binary_find_symbol(binary, "main", &symbol);
    binary_address_of_mapping(binary, 0, &address);
    struct names *names = names_open(binary);
    for (uint64_t i = 0; i < PROBES; i++)
        probe(binary, names, code.address - PROBES + code.size / (PROBES - 1) * i);
    names_close(names);
    binary_release(binary);
    return 0;
}
