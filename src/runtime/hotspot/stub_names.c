#include "runtime/hotspot/stub_names.h"

#include "base/clock.h"
#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/code_cache.h"

#define ROUTINE_LIMIT 4096
#define NAME_BYTES 128

/*
 * The JVM lists its routines, newest first, but does not export the list. In words: the next, a
 * group, a name, in JDK 8 an index, the start and the end.
 */
#define LIST_SYMBOL "_ZN12StubCodeDesc5_listE"
#define NAME_WORD 2
#define START_WORD(version) ((version) == 8 ? 4 : 3)

struct stub_names {
    bool sought;
    uint64_t list; /* 0 without a symbol table */
    uint64_t newest;
    struct range_map routines; /* of struct code */
};

struct stub_names *stub_names_new(void)
{
    return allocate_zeroed(1, sizeof(struct stub_names));
}

/* False for one that is still being generated. */
static bool add_routine(struct jvm *jvm, uint64_t entry)
{
    struct range_map *routines = &jvm->stub_names->routines;
    uint64_t start = remote_pointer(&jvm->remote, entry + START_WORD(jvm->layout.version) * WORD);
    uint64_t end =
        remote_pointer(&jvm->remote, entry + (START_WORD(jvm->layout.version) + 1) * WORD);
    const struct code_heap *heap = code_cache_heap(jvm->code_cache, start);
    const struct range *next = range_map_next(routines, start);
    char name[NAME_BYTES];
    if (heap && end > start && end <= heap->limit && (!next || next->start >= end) &&
        remote_text(&jvm->remote, remote_pointer(&jvm->remote, entry + NAME_WORD * WORD), name,
                    sizeof name)) {
        struct code *code = blob_stub_code(start, end, name);
        range_map_insert(routines, (struct range){start, end, code});
        struct code_event event = {
            .kind = CODE_LOADED, .time = clock_now(), .code = code_retain(code)};
        jvm->host->code.take(jvm->host->code.context, &event);
    }
    return end != 0;
}

void stub_names_poll(struct jvm *jvm)
{
    struct stub_names *names = jvm->stub_names;
    struct symbol symbol;
    if (!names->sought && binary_find_symbol(jvm->library.image->binary, LIST_SYMBOL, &symbol))
        names->list = symbol.address + jvm->library.bias;
    names->sought = true;
    uint64_t newest = remote_pointer(&jvm->remote, names->list);
    bool all_finished = true;
    uint64_t entry = newest;
    for (size_t i = 0; entry && entry != names->newest && i < ROUTINE_LIMIT &&
                       names->routines.count < ROUTINE_LIMIT;
         i++) {
        all_finished &= add_routine(jvm, entry);
        entry = remote_pointer(&jvm->remote, entry);
    }
    if (all_finished)
        names->newest = newest;
}

bool stub_names_divide(const struct jvm *jvm, const struct blob *blob)
{
    const struct range *next = range_map_next(&jvm->stub_names->routines, blob->header.code_start);
    return next && next->start < blob->header.code_end;
}

struct code *stub_names_find(const struct jvm *jvm, uint64_t address)
{
    const struct range *routine = range_map_find(&jvm->stub_names->routines, address);
    return routine ? routine->value : NULL;
}

void stub_names_free(struct stub_names *names)
{
    range_map_each (range, &names->routines)
        code_release(range->value);
    range_map_free(&names->routines);
    free(names);
}
