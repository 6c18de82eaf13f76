#include "runtime/jsc/interpreted.h"

#include <string.h>

#include "base/file.h"
#include "base/utf16.h"
#include "runtime/jsc/label.h"
#include "runtime/jsc/source_hash.h"

#define KNOWN_MAJOR 2
#define KNOWN_MINOR 50

#define CODE_BLOCK_HASH 0x34
#define CODE_BLOCK_LINKS 0x38
#define UNLINKED_CODE_FLAGS 0x14
#define CONSTRUCTOR_SHIFT 31
#define UNLINKED_CODE_TYPE 0x1c
#define CODE_TYPE_SHIFT 12
#define CODE_TYPE_MASK 3
#define FUNCTION_CODE 2
#define FUNCTION_EXECUTABLE 0x18
#define CELL_ALIGNMENT 8
#define RARE_DATA_TAG 1
#define RARE_DATA_EXECUTABLE 0x30
#define EXECUTABLE_SOURCE 0x28
#define EXECUTABLE_UNLINKED 0x58
#define UNLINKED_EXECUTABLE_NAME 0x50
#define PROVIDER_TEXT 0x80
#define STRING_IS_LATIN1 4
#define STRING_OWNERSHIP_MASK 3 /* 0 if the characters follow the head */
#define STRING_HEAD_BYTES 20

#define NAME_LIMIT (4 * KIB)
#define SOURCE_LIMIT MIB /* a longer one would hold up the recorder, and goes without its hash */
#define FUNCTION_LIMIT 65536

struct source_range {
    uint64_t provider;
    uint32_t start;
    uint32_t end;
};

/* It differs if the collector has given a code block's memory to another function. */
struct identity {
    struct {
        uint64_t unlinked_code;
        uint64_t executable;
    } links;
    struct source_range source;
};

struct function {
    struct identity identity;
    bool is_top_level;
    struct code *code;
    uint64_t checked_in;
    uint64_t checked_callee;
};

struct string_head {
    uint32_t references;
    uint32_t length;
    uint64_t characters;
    uint32_t flags;
};

bool jsc_interpreted_knows(const struct jsc_version *version)
{
    return version->major == KNOWN_MAJOR && version->minor == KNOWN_MINOR;
}

/* 0 if it cannot be read. */
static uint64_t read_word(struct memory *memory, uint64_t address)
{
    uint64_t word;
    return memory_read(memory, address, &word, sizeof word) ? word : 0;
}

static bool read_part(struct memory *memory, const struct string_head *string, uint32_t start,
                      uint32_t length, struct buffer *out)
{
    if (start > string->length || length > string->length - start)
        return false;
    size_t width = string->flags & STRING_IS_LATIN1 ? 1 : sizeof(uint16_t);
    AUTO_FREE uint16_t *units = allocate_zeroed((size_t)length + 1, sizeof *units);
    if (length && !memory_read(memory, string->characters + start * width, units, length * width))
        return false;
    for (size_t i = length; width == 1 && i--;)
        units[i] = ((const uint8_t *)units)[i];
    for (size_t i = 0; i < length;)
        i += utf16_add_character(out, units[i], units[i + 1]);
    return true;
}

static bool read_name(struct memory *memory, uint64_t executable, struct buffer *name)
{
    uint64_t unlinked = read_word(memory, executable + EXECUTABLE_UNLINKED);
    uint64_t address;
    struct string_head string;
    if (!memory_read(memory, unlinked + UNLINKED_EXECUTABLE_NAME, &address, sizeof address))
        return false;
    return !address ||
           (memory_read(memory, address, &string, sizeof string) && string.length <= NAME_LIMIT &&
            read_part(memory, &string, 0, string.length, name));
}

/* Not every provider has a string there: a web page's has a table of virtual functions. */
static bool read_source_head(struct memory *memory, uint64_t provider, struct string_head *string)
{
    uint64_t address = read_word(memory, provider + PROVIDER_TEXT);
    return memory_read(memory, address, string, sizeof *string) &&
           (string->flags & STRING_OWNERSHIP_MASK ||
            string->characters == address + STRING_HEAD_BYTES);
}

/* 0 if unknown. The VM has worked it out only for what it has compiled. */
static uint32_t find_hash(struct memory *memory, uint64_t code_block,
                          const struct identity *identity)
{
    uint32_t hash = (uint32_t)read_word(memory, code_block + CODE_BLOCK_HASH);
    const struct source_range *range = &identity->source;
    struct string_head string;
    CLEANUP(buffer_free) struct buffer source = {0};
    if (hash || range->end - range->start > SOURCE_LIMIT ||
        !read_source_head(memory, range->provider, &string) ||
        !read_part(memory, &string, range->start, range->end - range->start, &source))
        return hash;
    uint32_t flags =
        (uint32_t)read_word(memory, identity->links.unlinked_code + UNLINKED_CODE_FLAGS);
    return jsc_source_hash(&source, flags >> CONSTRUCTOR_SHIFT);
}

static bool read_identity(struct memory *memory, uint64_t code_block, struct identity *identity)
{
    return memory_read(memory, code_block + CODE_BLOCK_LINKS, &identity->links,
                       sizeof identity->links) &&
           memory_read(memory, identity->links.executable + EXECUTABLE_SOURCE, &identity->source,
                       sizeof identity->source);
}

/* In a prologue, the code block's slot still holds that of an earlier call. */
static bool is_callee_of(struct memory *memory, uint64_t callee, const struct function *function)
{
    uint64_t executable = read_word(memory, callee + FUNCTION_EXECUTABLE);
    if (executable & RARE_DATA_TAG)
        executable = read_word(memory, executable - RARE_DATA_TAG + RARE_DATA_EXECUTABLE);
    return function->is_top_level ? !read_word(memory, executable)
                                  : executable == function->identity.links.executable;
}

static struct code *make_code(uint64_t code_block, const char *name, uint32_t hash)
{
    char spelt[JSC_HASH_LENGTH + 1] = "";
    if (hash)
        jsc_source_hash_spell(hash, spelt);
    AUTO_FREE char *label =
        text_format("JSC-" JSC_INTERPRETER ": %s%s%s", *name || hash ? name : JSC_ANONYMOUS,
                    hash ? "#" : "", spelt);
    struct code *code = code_new(code_block, 1, label, strlen(label));
    jsc_read_label(code);
    code->flags = CODE_BYTECODE;
    code->bytes_sought = true;
    return code;
}

static struct function *read_function(struct memory *memory, uint64_t code_block, uint64_t callee)
{
    static const char *const top_levels[] = {"<global>", "<eval>", NULL, "<module>"};
    struct function function = {.checked_callee = callee};
    uint16_t bits;
    if (!read_identity(memory, code_block, &function.identity) ||
        !memory_read(memory, function.identity.links.unlinked_code + UNLINKED_CODE_TYPE, &bits,
                     sizeof bits))
        return NULL;
    unsigned type = bits >> CODE_TYPE_SHIFT & CODE_TYPE_MASK;
    function.is_top_level = type != FUNCTION_CODE;
    CLEANUP(buffer_free) struct buffer name = {0};
    if (!is_callee_of(memory, callee, &function) ||
        (!function.is_top_level && !read_name(memory, function.identity.links.executable, &name)))
        return NULL;
    function.code =
        make_code(code_block, function.is_top_level ? top_levels[type] : buffer_text(&name),
                  find_hash(memory, code_block, &function.identity));
    return bytes_copy(&function, sizeof function);
}

static struct code *check_again(struct jsc_interpreted *functions, struct memory *memory,
                                struct function *function, uint64_t callee)
{
    uint64_t code_block = function->code->address;
    struct identity now;
    /* Once the process has gone, the last that we saw of it has to do. */
    if (!read_identity(memory, code_block, &now))
        return callee == function->checked_callee && !read_word(memory, code_block) ? function->code
                                                                                    : NULL;
    if (memcmp(&now, &function->identity, sizeof now) != 0) {
        /* This sample may be of the old function or of its successor. */
        functions->is_stale = true;
        return NULL;
    }
    if (!is_callee_of(memory, callee, function))
        return NULL;
    function->checked_in = functions->round;
    function->checked_callee = callee;
    return function->code;
}

struct code *jsc_interpreted_find(struct jsc_interpreted *functions, struct memory *memory,
                                  uint64_t code_block, uint64_t callee)
{
    /* A frame of WebAssembly has a tagged callee, and its instance in the code block's slot. */
    if (!functions->is_readable || !code_block || callee % CELL_ALIGNMENT)
        return NULL;
    struct function *function = map_get_pointer(&functions->by_code_block, code_block);
    if (function)
        return function->checked_in == functions->round && function->checked_callee == callee
                   ? function->code
                   : check_again(functions, memory, function, callee);
    if (functions->by_code_block.count >= FUNCTION_LIMIT) {
        functions->is_stale = true;
        return NULL;
    }
    function = read_function(memory, code_block, callee);
    if (!function)
        return NULL;
    function->checked_in = functions->round;
    map_put_pointer(&functions->by_code_block, code_block, function);
    return function->code;
}

void jsc_interpreted_begin_round(struct jsc_interpreted *functions)
{
    functions->round++;
    if (functions->is_stale)
        jsc_interpreted_free(functions);
    functions->is_stale = false;
}

void jsc_interpreted_free(struct jsc_interpreted *functions)
{
    map_each (entry, &functions->by_code_block) {
        struct function *function = entry->pointer;
        code_release(function->code);
        free(function);
    }
    map_free(&functions->by_code_block);
}
