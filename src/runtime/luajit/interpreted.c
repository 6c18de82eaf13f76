#include "runtime/luajit/interpreted.h"

#include <string.h>

#include "base/file.h"
#include "runtime/luajit/prototype.h"

#define PAGE_BYTES UINT64_C(4096)
#define OBJECT_ALIGNMENT 8
#define FUNCTION_BYTES_LIMIT (256 * KIB)
#define STATE_REACH (8 * KIB) /* of the global state, on either side of r14 */
#define FUNCTION_LIMIT 65536

struct function {
    struct lua_prototype prototype;
    struct code *code;
    uint64_t checked_in;
};

/* A function's header, its bytecodes and its constants are one block, in that order. */
static bool find_header(struct memory *memory, uint64_t bytecode, uint64_t constants,
                        struct lua_prototype *prototype)
{
    uint8_t bytes[PAGE_BYTES + LUA_PROTOTYPE_BYTES];
    for (uint64_t page = bytecode & ~(PAGE_BYTES - 1); constants - page < FUNCTION_BYTES_LIMIT;
         page -= PAGE_BYTES) {
        size_t size = memory->read(memory, page, bytes, sizeof bytes);
        if (size < PAGE_BYTES)
            return false;
        for (size_t at = MIN(size - LUA_PROTOTYPE_BYTES, bytecode - page) / OBJECT_ALIGNMENT + 1;
             at--;) {
            size_t offset = at * OBJECT_ALIGNMENT;
            if (lua_prototype_parse(bytes + offset, page + offset, prototype))
                return prototype->constants == constants;
        }
    }
    return false;
}

/* Once the process has gone, the last that we saw of it has to do. */
static bool is_still_there(struct memory *memory, const struct lua_prototype *prototype)
{
    uint8_t header[LUA_PROTOTYPE_BYTES];
    struct lua_prototype now;
    return !memory_read(memory, prototype->address, header, sizeof header) ||
           (lua_prototype_parse(header, prototype->address, &now) &&
            memcmp(&now, prototype, sizeof now) == 0);
}

static void function_free(struct function *function)
{
    code_release(function->code);
    free(function);
}

static struct function *read_function(struct lua_interpreted *functions, struct memory *memory,
                                      uint64_t bytecode, uint64_t constants)
{
    struct lua_prototype prototype;
    struct code *code = find_header(memory, bytecode, constants, &prototype)
                            ? lua_prototype_code(memory, &prototype)
                            : NULL;
    if (!code)
        return NULL;
    struct function *function = allocate(sizeof *function);
    *function = (struct function){prototype, code, functions->round};
    map_put_pointer(&functions->by_constants, constants, function);
    return function;
}

static struct function *find_function(struct lua_interpreted *functions, struct memory *memory,
                                      uint64_t bytecode, uint64_t constants)
{
    struct function *function = map_get_pointer(&functions->by_constants, constants);
    if (!function)
        return functions->by_constants.count < FUNCTION_LIMIT
                   ? read_function(functions, memory, bytecode, constants)
                   : NULL;
    if (function->checked_in == functions->round || is_still_there(memory, &function->prototype)) {
        function->checked_in = functions->round;
        return function;
    }
    /* This sample may be of the old function or of its successor. */
    map_remove(&functions->by_constants, constants);
    function_free(function);
    return NULL;
}

static bool holds(const struct function *function, uint64_t bytecode)
{
    return function && bytecode - function->code->address < function->code->size;
}

/* In a call and a return, the constants are still those of the function that is being left. */
static const struct function *find_by_bytecode(struct lua_interpreted *functions,
                                               struct memory *memory, uint64_t bytecode)
{
    map_each (entry, &functions->by_constants) {
        if (holds(entry->pointer, bytecode))
            return find_function(functions, memory, bytecode, entry->key);
    }
    return NULL;
}

/* The one bytecode of each library or C function lies in the global state. */
static bool is_builtin(const struct registers *registers, uint64_t bytecode)
{
    return registers_has(registers, X86_R14) &&
           bytecode - registers->value[X86_R14] + STATE_REACH < 2 * STATE_REACH;
}

enum lua_finding lua_interpreted_add(struct lua_interpreted *functions, struct walk *walk)
{
    const struct registers *registers = &walk->registers;
    uint64_t bytecode = registers->value[X86_BX] - LUA_BYTECODE_BYTES;
    uint64_t constants = registers->value[X86_R15];
    if (!registers_has(registers, X86_BX) || !registers_has(registers, X86_R15) ||
        bytecode % LUA_BYTECODE_BYTES || constants - bytecode >= FUNCTION_BYTES_LIMIT)
        return LUA_FUNCTION_NONE;
    const struct function *function =
        find_function(functions, &walk->process->memory, bytecode, constants);
    if (!holds(function, bytecode))
        function = find_by_bytecode(functions, &walk->process->memory, bytecode);
    if (!holds(function, bytecode))
        return is_builtin(registers, bytecode) ? LUA_FUNCTION_NONE : LUA_FUNCTION_UNREAD;
    walk_add(walk, &(struct place){.address = bytecode,
                                   .code = function->code,
                                   .offset = bytecode - function->code->address});
    return LUA_FUNCTION_ADDED;
}

void lua_interpreted_free(struct lua_interpreted *functions)
{
    map_each (entry, &functions->by_constants)
        function_free(entry->pointer);
    map_free(&functions->by_constants);
}
