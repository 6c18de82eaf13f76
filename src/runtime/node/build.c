#include "runtime/node/build.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/text.h"

#define BUILTIN_PREFIX "Builtins_"
#define VERSION_FUNCTION_LIMIT 256
#define SMALL_INTEGER_SHIFT_MOST 32

static const char *const special_builtins[NODE_SPECIAL_BUILTINS] = {
    BUILTIN_PREFIX "InterpreterEntryTrampoline",
    BUILTIN_PREFIX "InterpreterEnterAtBytecode",
    BUILTIN_PREFIX "InterpreterEnterAtNextBytecode",
    BUILTIN_PREFIX "BaselineOrInterpreterEnterAtBytecode",
    BUILTIN_PREFIX "BaselineOrInterpreterEnterAtNextBytecode",
    BUILTIN_PREFIX "BaselineOutOfLinePrologue",
    BUILTIN_PREFIX "DeoptimizationEntry_Eager",
    BUILTIN_PREFIX "DeoptimizationEntry_Lazy",
    BUILTIN_PREFIX "DeoptimizationEntry_LazyAfterFastCall",
};

/* 0 if absent. */
static int32_t exported_integer(struct binary *binary, const char *name)
{
    struct symbol symbol;
    int32_t value = 0;
    if (!binary_find_export(binary, name, &symbol) ||
        binary_read(binary, symbol.address, &value, sizeof value) != sizeof value)
        return 0;
    return value;
}

bool node_build_read(struct binary *binary, struct node_build *build)
{
    struct symbol symbol;
    if (!binary_find_export(binary, "_ZN2v82V810GetVersionEv", &symbol) ||
        !binary_find_export(binary, "napi_get_node_version", &symbol))
        return false;
    uint32_t shift = (uint32_t)exported_integer(binary, "v8dbg_SmiShiftSize") + 1;
    *build = (struct node_build){
        .binary = binary,
        .bytecode_array_slot = exported_integer(binary, "v8dbg_off_fp_bytecode_array"),
        .bytecode_offset_slot = exported_integer(binary, "v8dbg_off_fp_bytecode_offset"),
        .bytecode_header_size =
            exported_integer(binary, "v8dbg_class_BytecodeArray__data__uintptr_t"),
        .small_integer_shift = MIN(shift, SMALL_INTEGER_SHIFT_MOST),
    };
    return true;
}

int node_build_v8_major(struct binary *binary)
{
    return exported_integer(binary, "_ZN2v88internal7Version6major_E");
}

static void seek_builtins(struct node_build *build)
{
    enum {
        CODE_DATA,
        CODE,
        SIZE,
        HANDLER,
        SPECIAL
    };
    struct symbol_search sought[SPECIAL + NODE_SPECIAL_BUILTINS] = {
        [CODE_DATA] = {.name = "v8_Default_embedded_blob_code_data_"},
        [CODE] = {.name = "v8_Default_embedded_blob_code_"},
        [SIZE] = {.name = "v8_Default_embedded_blob_code_size_"},
        [HANDLER] = {.name = BUILTIN_PREFIX "WideHandler"},
    };
    for (size_t index = 0; index < NODE_SPECIAL_BUILTINS; index++)
        sought[SPECIAL + index].name = special_builtins[index];
    binary_find_symbols(build->binary, sought, COUNT_OF(sought));
    build->builtins_sought = true;
    /* Where the first name exists, the second is that of a pointer. */
    const struct symbol_search *start = &sought[sought[CODE_DATA].is_found ? CODE_DATA : CODE];
    uint32_t bytes = 0;
    if (!start->is_found || !sought[SIZE].is_found || !sought[HANDLER].is_found ||
        binary_read(build->binary, sought[SIZE].symbol.address, &bytes, sizeof bytes) !=
            sizeof bytes)
        return;
    build->builtins = (struct symbol){start->symbol.address, bytes};
    build->first_handler = sought[HANDLER].symbol.address;
    for (size_t index = 0; index < NODE_SPECIAL_BUILTINS; index++)
        build->special[index] = sought[SPECIAL + index].symbol;
}

static bool symbol_holds(const struct symbol *symbol, uint64_t address)
{
    return address - symbol->address < symbol->size;
}

bool node_build_knows_builtins(struct node_build *build)
{
    if (!build->builtins_sought)
        seek_builtins(build);
    return build->builtins.size != 0;
}

enum node_code node_build_builtin_at(struct node_build *build, uint64_t address)
{
    if (!node_build_knows_builtins(build) || !symbol_holds(&build->builtins, address))
        return NODE_NOT_OURS;
    for (size_t index = 0; index < NODE_SPECIAL_BUILTINS; index++)
        if (symbol_holds(&build->special[index], address))
            return node_builtin_kind(text_after(special_builtins[index], BUILTIN_PREFIX));
    return address >= build->first_handler ? NODE_HANDLER : NODE_BUILTIN;
}

static bool version_at(struct binary *binary, uint64_t address, char *text, size_t size)
{
    enum {
        MAJOR_LEAST = 8,
        PART_LIMIT = 256
    };
    uint32_t parts[3];
    if (binary_read(binary, address, parts, sizeof parts) != sizeof parts ||
        parts[0] < MAJOR_LEAST || (parts[0] | parts[1] | parts[2]) >= PART_LIMIT)
        return false;
    snprintf(text, size, "%" PRIu32 ".%" PRIu32 ".%" PRIu32, parts[0], parts[1], parts[2]);
    return true;
}

/*
 * napi_get_node_version returns a static struct, which has no symbol in a stripped binary. Its
 * address is the one operand, absolute or relative, that points at something like a version.
 */
static bool node_version(struct binary *binary, char *text, size_t size)
{
    struct symbol function;
    uint8_t bytes[VERSION_FUNCTION_LIMIT];
    if (!binary_find_export(binary, "napi_get_node_version", &function))
        return false;
    size_t count = binary_read(binary, function.address, bytes, MIN(function.size, sizeof bytes));
    for (size_t end = sizeof(uint32_t); end <= count; end++) {
        struct cursor in = cursor_over(bytes + end - sizeof(uint32_t), sizeof(uint32_t));
        uint32_t operand = cursor_u32(&in);
        uint64_t relative = function.address + end + (int32_t)operand;
        if ((operand > function.address && version_at(binary, operand, text, size)) ||
            (relative > function.address && version_at(binary, relative, text, size)))
            return true;
    }
    return false;
}

void node_build_version(const struct node_build *build, char *text, size_t size)
{
    if (!node_version(build->binary, text, size))
        snprintf(text, size, "with V8 %d.%" PRId32, node_build_v8_major(build->binary),
                 exported_integer(build->binary, "_ZN2v88internal7Version6minor_E"));
}
