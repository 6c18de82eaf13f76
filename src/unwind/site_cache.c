#include "unwind/site_cache.h"

#include <string.h>

#include "base/file.h"
#include "unwind/go_functions.h"
#include "unwind/instruction.h"
#include "unwind/signal_frame.h"

/* The dynamic linker's entry code has no unwind row, and makes its last call within this. */
#define ENTRY_CODE_BYTES 96
#define FUNCTION_LIMIT MIB
#define CLONE_TAIL_BYTES 12
#define KIND_BITS 8

struct image_sites {
    struct map by_pc[2]; /* return addresses, and interrupted ones */
    struct map shapes;   /* by their function's start */
    struct go_functions go;
};

static struct image_sites *sites_of(struct site_cache *cache, const struct image *image)
{
    if (image->number >= cache->images.count)
        vector_resize(&cache->images, image->number + 1);
    return &cache->images.items[image->number];
}

static bool bytes_are(const struct binary *binary, uint64_t address, const char *expected,
                      size_t size)
{
    char bytes[16];
    return binary_read(binary, address, bytes, size) == size && memcmp(bytes, expected, size) == 0;
}

#define BYTES_ARE(binary, address, literal) bytes_are(binary, address, literal, sizeof(literal) - 1)

static enum site_kind classify_return(const struct binary *binary, uint64_t pc)
{
    unsigned word_size = binary_info(binary)->word_size;
    uint8_t before[LONGEST_CALL_BYTES];
    if (binary_read(binary, pc - sizeof before, before, sizeof before) == sizeof before &&
        instruction_ends_in_call(before, sizeof before, word_size))
        return SITE_PLAIN;
    uint8_t after[SIGNAL_RETURN_BYTES];
    if (signal_frame_recognise(after, binary_read(binary, pc, after, sizeof after), word_size))
        return SITE_SIGNAL_RETURN;
    if (BYTES_ARE(binary, pc, "\xf3\x0f\x1e\xfa")) /* endbr64 */
        pc += 4;
    /* glibc's trampolines start with `mov rsp, rbx` and `lea esp, [esp + 4 * ebx]`. */
    bool is_trampoline = word_size == 8 ? BYTES_ARE(binary, pc, "\x48\x89\xdc")
                                        : BYTES_ARE(binary, pc, "\x8d\x24\x9c");
    return is_trampoline ? SITE_CONTEXT_RETURN : SITE_NO_RETURN;
}

/* glibc ends clone's unwind entry before its system call, because the child has another stack. */
static bool find_clone_row(struct binary *binary, uint64_t pc, struct cfi_row *row)
{
    for (uint64_t call = pc; call + CLONE_TAIL_BYTES > pc && call > 0; call--) {
        if (BYTES_ARE(binary, call, "\x0f\x05"))
            return binary_unwind_row(binary, call - 1, row) && row->function_end == call;
    }
    return false;
}

bool site_find_entry_code(struct binary *binary, uint64_t address, struct symbol *bounds)
{
    uint64_t entry = binary_info(binary)->entry;
    struct symbol function;
    if (!entry || address - entry >= ENTRY_CODE_BYTES ||
        (binary_function_bounds(binary, address, &function) && function.address != entry))
        return false;
    *bounds = (struct symbol){entry, ENTRY_CODE_BYTES};
    return true;
}

/* The number of the row, and the kind. Never 0. */
static uint64_t study(struct site_cache *cache, const struct image *image, uint64_t pc,
                      bool interrupted)
{
    struct binary *binary = image->binary;
    struct cfi_row row;
    uint64_t address = interrupted ? pc : pc - 1;

    bool has_row = binary_unwind_row(binary, address, &row);
    enum site_kind kind = SITE_PLAIN;
    if (!interrupted)
        kind = has_row && row.is_signal_frame ? SITE_SIGNAL_RETURN : classify_return(binary, pc);
    enum go_role role = go_functions_role(&sites_of(cache, image)->go, binary, address);
    if (role == GO_ROOT)
        kind = SITE_ROOT;
    else if (role == GO_STACK_SWITCH && kind == SITE_PLAIN)
        kind = SITE_GO_SWITCH;
    if (kind == SITE_PLAIN && !has_row) {
        struct symbol bounds;
        if (site_find_entry_code(binary, address, &bounds))
            kind = SITE_ROOT;
        else if (interrupted && (has_row = find_clone_row(binary, pc, &row)))
            kind = SITE_AFTER_CLONE;
    }
    uint64_t number = 0;
    if (has_row && (kind != SITE_SIGNAL_RETURN || row.is_signal_frame)) {
        struct short_row short_row;
        number = interner_add(&cache->rows, &short_row, row_shorten(&row, &short_row), NULL);
    }
    return (number + 1) << KIND_BITS | kind;
}

struct site site_cache_find(struct site_cache *cache, const struct image *image, uint64_t pc,
                            bool interrupted)
{
    struct map *known = &sites_of(cache, image)->by_pc[interrupted];
    uint64_t packed = map_get(known, pc);
    if (!packed) {
        packed = study(cache, image, pc, interrupted);
        map_put(known, pc, packed);
    }
    uint32_t number = (packed >> KIND_BITS) - 1;
    return (struct site){
        .row = number ? (const void *)interner_text(&cache->rows, number) : NULL,
        .kind = packed & ((1 << KIND_BITS) - 1),
    };
}

static bool find_bounds(struct binary *binary, uint64_t address, struct symbol *bounds)
{
    struct cfi_row row;
    if (binary_function_bounds(binary, address, bounds))
        return true;
    if (!binary_unwind_row(binary, address, &row))
        return false;
    *bounds = (struct symbol){row.function_start, row.function_end - row.function_start};
    return true;
}

struct frame_shape site_cache_shape(struct site_cache *cache, const struct image *image,
                                    uint64_t address)
{
    struct symbol bounds;
    if (!find_bounds(image->binary, address, &bounds) || bounds.size > FUNCTION_LIMIT)
        return (struct frame_shape){.return_register = X86_REGISTER_COUNT};
    struct map *known = &sites_of(cache, image)->shapes;
    struct frame_shapes *shapes = map_get_pointer(known, bounds.address);
    if (!shapes) {
        AUTO_FREE uint8_t *bytes = allocate(bounds.size);
        size_t size = binary_read(image->binary, bounds.address, bytes, bounds.size);
        shapes = frame_shapes_analyse(bytes, size, binary_info(image->binary)->word_size);
        map_put_pointer(known, bounds.address, shapes);
    }
    return frame_shapes_at(shapes, address - bounds.address);
}

void site_cache_free(struct site_cache *cache)
{
    vector_each (sites, &cache->images) {
        map_each (entry, &sites->shapes)
            free(entry->pointer);
        map_free(&sites->shapes);
        map_free(&sites->by_pc[0]);
        map_free(&sites->by_pc[1]);
    }
    vector_free(&cache->images);
    interner_free(&cache->rows);
}
