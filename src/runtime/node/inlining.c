#include "runtime/node/inlining.h"

#include <string.h>

#include "base/search.h"
#include "runtime/node/deopt_data.h"
#include "runtime/node/inlining_flow.h"
#include "runtime/node/inlining_snapshot.h"
#include "runtime/node/label.h"
#include "runtime/node/v8_source.h"

/* A read fails while the collector is moving what it needs, and for good once the code is dead. */
#define ATTEMPT_LIMIT 4
/* At a program's end a few are always missed. */
#define MISSED_LEAST 5
#define MISSED_ONE_IN 10

struct inlining {
    const struct code_inline *inlines;
    const struct inlining_site *sites;
    size_t site_count; /* 0 until it has been read */
    unsigned attempts;
};

static bool is_same_function(const struct source_function *a, const struct source_function *b)
{
    return a->line == b->line && a->column == b->column && strcmp(a->name, b->name) == 0;
}

static bool read_facts(struct v8_heap *heap, struct code *code, uint64_t address,
                       struct inlining_facts *facts)
{
    struct v8_code found;
    struct source_function function;
    return v8_code_at(heap, address, &found) && found.size == code->size && found.shared &&
           deopt_data_read(heap, &found, &code->arena, &function, facts) &&
           is_same_function(&function, &code->function);
}

/* The collector does not wait for us. A script that was read meanwhile is in doubt too. */
static bool read_steady_facts(struct v8_heap *heap, struct code *code, uint64_t address,
                              struct inlining_facts *facts)
{
    CLEANUP(inlining_snapshot_free)
    struct inlining_snapshot snapshot = inlining_snapshot_of(heap->memory);
    size_t script_bytes = heap->script_bytes;
    heap->memory = &snapshot.memory;
    bool fits = read_facts(heap, code, address, facts);
    heap->memory = snapshot.source;
    if (inlining_snapshot_holds(&snapshot))
        return fits;
    if (heap->script_bytes != script_bytes)
        v8_scripts_forget(heap);
    return false;
}

static bool read_at(struct v8_heap *heap, struct code *code, uint64_t address)
{
    CLEANUP(inlining_facts_free) struct inlining_facts facts = {0};
    if (!read_steady_facts(heap, code, address, &facts))
        return false;
    AUTO_FREE uint8_t *copy = code->bytes ? NULL : allocate(code->size);
    if (copy && !memory_read(heap->memory, address, copy, code->size))
        return false;
    CLEANUP(inlining_sites_free) struct inlining_sites sites = {0};
    inlining_flow_place(&sites, &facts, copy ? copy : code->bytes);
    struct inlining *inlining = code->detail;
    if (facts.inlines.count)
        inlining->inlines = arena_copy(&code->arena, facts.inlines.items,
                                       facts.inlines.count * sizeof *facts.inlines.items);
    inlining->sites =
        arena_copy(&code->arena, sites.list.items, sites.list.count * sizeof *sites.list.items);
    inlining->site_count = sites.list.count;
    return true;
}

/* Code that has moved may also linger at its old addresses. */
static void attempt(struct v8_heap *heap, const struct process *process, struct code *code)
{
    if (read_at(heap, code, code->address))
        return;
    range_map_each (range, &process->code) {
        if (range->value == code && range->start != code->address &&
            read_at(heap, code, range->start))
            return;
    }
}

static void count_code(struct node_inlining *reader, bool was_read)
{
    reader->sought++;
    reader->missed += !was_read;
    if (!was_read && reader->missed >= MISSED_LEAST &&
        reader->missed * MISSED_ONE_IN >= reader->sought)
        reader->host->note(reader->host,
                           "some of V8's optimised code was gone before it could be read, so the "
                           "functions inlined there have no frames",
                           "Let the program run longer, or give node --no-turbo-inlining and "
                           "--no-maglev-inlining.");
}

/* NULL if it cannot be read. Only what the code keeps for its runtime is changed. */
static const struct inlining *inlining_of(struct node_inlining *reader,
                                          const struct code *described)
{
    struct code *code = (struct code *)described;
    if (!code->detail)
        code->detail = arena_copy(&code->arena, &(struct inlining){0}, sizeof(struct inlining));
    struct inlining *inlining = code->detail;
    if (!inlining->site_count && inlining->attempts < ATTEMPT_LIMIT) {
        attempt(reader->heap, reader->host->process, code);
        if (inlining->attempts++ == 0)
            count_code(reader, inlining->site_count);
    }
    return inlining->site_count ? inlining : NULL;
}

/* Of a nest that is too deep, the outer functions are kept. */
static size_t list_scopes(const struct code *code, const struct inlining *inlining,
                          struct inlining_site site, struct source_scope scopes[SOURCE_SCOPE_LIMIT])
{
    size_t count = 1;
    for (uint32_t at = site.inlined; at; at = inlining->inlines[at - 1].caller)
        count++;
    for (size_t depth = count - 1; depth; depth--) {
        const struct code_inline *inlined = &inlining->inlines[site.inlined - 1];
        if (depth < SOURCE_SCOPE_LIMIT)
            scopes[depth] = (struct source_scope){&inlined->function, site.line};
        site.inlined = inlined->caller;
        site.line = inlined->call_line;
    }
    scopes[0] = (struct source_scope){&code->function, site.line};
    return MIN(count, SOURCE_SCOPE_LIMIT);
}

size_t node_inlining_describe(struct node_inlining *reader, const struct code *code,
                              uint32_t offset, struct source_scope scopes[SOURCE_SCOPE_LIMIT],
                              struct code_span *span)
{
    if (code->kind != NODE_COMPILED || code->tier != TIER_OPTIMISED || !code->function.line)
        return 0;
    const struct inlining *inlining = inlining_of(reader, code);
    if (!inlining)
        return 0;
    size_t next = search_count_up_to(inlining->sites, inlining->site_count, offset, offset);
    struct inlining_site site = inlining->sites[next - 1];
    *span = (struct code_span){
        site.offset, next < inlining->site_count ? inlining->sites[next].offset : code->size};
    return list_scopes(code, inlining, site, scopes);
}
