#include "runtime/hotspot/scopes.h"

#include "base/file.h"
#include "base/search.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/unsigned5.h"

#define TABLE_LIMIT (16 * MIB)
#define NO_SCOPE 0
#define USUAL_SCOPES_BYTES 512
#define USUAL_METADATA_BYTES 128

struct pc_desc {
    uint32_t end; /* the offset after the code that it describes */
    uint32_t scope;
};

struct blob_scopes {
    VECTOR(struct pc_desc) descs;
    struct map decoded;          /* by their offset among the scope records */
    struct map unrecorded_calls; /* by offset */
    struct arena arena;
};

static uint32_t field_in(const uint8_t *record, size_t size, struct vm_field field)
{
    struct cursor in = cursor_over(record, size);
    cursor_skip(&in, field.offset);
    return cursor_u32(&in);
}

static struct blob_scopes *read_descs(struct jvm *jvm, struct blob *blob)
{
    const struct layout *layout = &jvm->layout;
    uint64_t size = blob->header.pc_descs_end - blob->header.pc_descs;
    if (blob->scopes || size > TABLE_LIMIT)
        return blob->scopes;
    blob->has_new_records = true;
    struct remote_span spans[] = {{blob->header.pc_descs, size},
                                  {blob->header.scopes, USUAL_SCOPES_BYTES},
                                  {blob->header.metadata, USUAL_METADATA_BYTES}};
    if (size <= REMOTE_PAGE_BYTES)
        remote_expect(&jvm->remote, spans, COUNT_OF(spans));
    AUTO_FREE uint8_t *bytes = allocate(size);
    if (!remote_read(&jvm->remote, blob->header.pc_descs, bytes, size))
        return NULL;
    struct blob_scopes *scopes = blob->scopes = allocate_zeroed(1, sizeof *scopes);
    vector_reserve(&scopes->descs, size / layout->pc_desc_bytes);
    for (size_t at = 0; size - at >= layout->pc_desc_bytes; at += layout->pc_desc_bytes) {
        struct pc_desc desc = {field_in(bytes + at, layout->pc_desc_bytes, layout->pc_offset),
                               field_in(bytes + at, layout->pc_desc_bytes, layout->pc_scope)};
        /* Sentinels stand before and after the real ones. */
        if (desc.scope != NO_SCOPE && desc.end <= blob->code->size &&
            (!scopes->descs.count || desc.end > vector_last(&scopes->descs).end))
            vector_push(&scopes->descs, desc);
    }
    return scopes;
}

/* The index of the first that ends after `offset`. */
static size_t find_desc(const struct blob_scopes *scopes, uint32_t offset)
{
    return search_count_up_to(scopes->descs.items, scopes->descs.count, end, offset);
}

struct scope_record {
    uint32_t offset;
    uint32_t caller;
    uint32_t method;   /* from 1, in the blob's table */
    uint32_t bytecode; /* its index, from 1; 0 at the method's entry */
};

static bool read_record(struct jvm *jvm, const struct blob *blob, uint32_t offset,
                        struct scope_record *record)
{
    /* The last record may stand at the very end of readable memory. */
    uint8_t bytes[3 * UNSIGNED5_BYTES];
    size_t size = sizeof bytes;
    while (size && !remote_read(&jvm->remote, blob->header.scopes + offset, bytes, size))
        size--;
    struct cursor in = cursor_over(bytes, size);
    record->offset = offset;
    record->caller = unsigned5_read(&in, jvm->layout.version);
    record->method = unsigned5_read(&in, jvm->layout.version);
    record->bytecode = unsigned5_read(&in, jvm->layout.version);
    return !in.failed && record->method;
}

static const struct inlined_scope *add_scope(struct jvm *jvm, struct blob *blob,
                                             const struct scope_record *record,
                                             const struct inlined_scope *caller)
{
    uint64_t slot = blob->header.metadata + (record->method - UINT64_C(1)) * sizeof(uint64_t);
    const struct method *method = methods_find(jvm, remote_pointer(&jvm->remote, slot));
    if (!method || (!caller && method->function != blob->function) ||
        (caller && caller->depth == SOURCE_SCOPE_LIMIT))
        return NULL;
    struct inlined_scope *scope = arena_allocate(&blob->scopes->arena, sizeof *scope);
    *scope = (struct inlined_scope){method->function, caller,
                                    method_line(method, record->bytecode - (record->bytecode > 0)),
                                    caller ? caller->depth + 1 : 1};
    map_put_pointer(&blob->scopes->decoded, record->offset, scope);
    return scope;
}

static const struct inlined_scope *decode(struct jvm *jvm, struct blob *blob, uint32_t offset)
{
    struct scope_record records[SOURCE_SCOPE_LIMIT];
    size_t count = 0;
    const struct inlined_scope *scope = NULL;
    while (offset != NO_SCOPE && !(scope = map_get_pointer(&blob->scopes->decoded, offset))) {
        blob->has_new_records = true;
        if (count == COUNT_OF(records) || !read_record(jvm, blob, offset, &records[count]))
            return NULL;
        offset = records[count++].caller;
    }
    while (count) {
        scope = add_scope(jvm, blob, &records[--count], scope);
        if (!scope)
            break;
    }
    return scope;
}

static bool has_same_callers(const struct inlined_scope *a, const struct inlined_scope *b)
{
    for (; a && b && a != b; a = a->caller, b = b->caller) {
        if (a->function != b->function ||
            (a->caller && b->caller && a->caller->line != b->caller->line))
            return false;
    }
    return a == b;
}

static void keep_shared_scopes(struct scope_site *site, const struct inlined_scope *other)
{
    const struct inlined_scope *scope = site->scope;
    while (scope && other && !has_same_callers(scope, other)) {
        uint32_t depth = scope->depth;
        scope = depth >= other->depth ? scope->caller : scope;
        other = other->depth >= depth ? other->caller : other;
    }
    site->scope = other ? scope : NULL;
    site->has_line = site->scope && scope->line == other->line;
}

void blob_note_unrecorded_call(struct blob *blob, uint32_t offset)
{
    if (blob->scopes)
        map_put(&blob->scopes->unrecorded_calls, offset, 1);
}

struct scope_site blob_scope_at(struct jvm *jvm, struct blob *blob, uint32_t offset)
{
    struct scope_site site = {.span = {0, blob->code->size}};
    if (blob->kind != BLOB_COMPILED)
        return site;
    const struct blob_scopes *scopes = read_descs(jvm, blob);
    site.is_unreadable = !scopes;
    if (!scopes)
        return site;
    /* The prologue belongs to the method itself, whatever the first record is for. */
    uint32_t body = 1;
    if (scopes->descs.count && blob->header.frame_complete > 0)
        body = MAX(MIN(blob->header.frame_complete, scopes->descs.items[0].end), 1);
    if (offset < body) {
        site.span.end = body;
        return site;
    }
    size_t index = find_desc(scopes, offset - 1);
    site.span.start = index ? scopes->descs.items[index - 1].end + 1 : body;
    if (index < scopes->descs.count) {
        site.span.end = MIN(scopes->descs.items[index].end + 1, blob->code->size);
        site.scope = decode(jvm, blob, scopes->descs.items[index].scope);
        site.is_unreadable = !site.scope;
        site.has_line = true;
    }
    if (site.scope && map_get(&scopes->unrecorded_calls, offset)) {
        keep_shared_scopes(&site,
                           index ? decode(jvm, blob, scopes->descs.items[index - 1].scope) : NULL);
        site.span = (struct code_span){offset, offset + 1};
    }
    return site;
}

bool blob_has_return_at(struct jvm *jvm, struct blob *blob, uint32_t offset)
{
    const struct blob_scopes *scopes = read_descs(jvm, blob);
    size_t index = scopes && offset ? find_desc(scopes, offset - 1) : SIZE_MAX;
    return scopes && index < scopes->descs.count && scopes->descs.items[index].end == offset;
}

void blob_scopes_free(struct blob_scopes *scopes)
{
    if (!scopes)
        return;
    vector_free(&scopes->descs);
    map_free(&scopes->decoded);
    map_free(&scopes->unrecorded_calls);
    arena_free(&scopes->arena);
    free(scopes);
}
