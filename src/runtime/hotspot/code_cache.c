#include "runtime/hotspot/code_cache.h"

#include <string.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/scopes.h"
#include "runtime/hotspot/stub_names.h"
#include "runtime/hotspot/turnover.h"

#define SEGMENT_HOP_LIMIT 65536
#define HEADER_BYTES 512
#define SMALLEST_SEGMENT_SHIFT 4
#define LARGEST_SEGMENT_SHIFT 16

struct code_cache *code_cache_new(void)
{
    return allocate_zeroed(1, sizeof(struct code_cache));
}

static void add_heap(struct jvm *jvm, uint64_t address)
{
    const struct layout *layout = &jvm->layout;
    struct code_heap heap = {
        .address = address,
        .start = jvm_read(jvm, address + layout->heap_memory.offset, layout->space_low),
        .limit = jvm_read(jvm, address + layout->heap_memory.offset, layout->space_limit),
        .segment_map = jvm_read(jvm, address + layout->heap_segment_map.offset, layout->space_low),
        .segment_shift = jvm_read(jvm, address, layout->heap_segment_shift),
    };
    if (!heap.start || heap.limit <= heap.start || !heap.segment_map ||
        heap.segment_shift < SMALLEST_SEGMENT_SHIFT || heap.segment_shift > LARGEST_SEGMENT_SHIFT)
        return;
    jvm->code_cache->heaps[jvm->code_cache->heap_count++] = heap;
}

static bool is_known_heap(const struct code_cache *cache, uint64_t address)
{
    for (size_t i = 0; i < cache->heap_count; i++) {
        if (cache->heaps[i].address == address)
            return true;
    }
    return false;
}

static void find_heaps(struct jvm *jvm)
{
    const struct layout *layout = &jvm->layout;
    struct code_cache *cache = jvm->code_cache;
    uint64_t list = jvm_read(jvm, 0, layout->heaps);
    uint64_t count = list ? jvm_read(jvm, list, layout->array_length) : layout->only_heap.present;
    uint64_t slots = list ? jvm_read(jvm, list, layout->array_data) : layout->only_heap.offset;
    for (size_t i = 0; i < MIN(count, CODE_HEAP_LIMIT) && cache->heap_count < CODE_HEAP_LIMIT;
         i++) {
        uint64_t heap = remote_pointer(&jvm->remote, slots + i * sizeof(uint64_t));
        if (heap && !is_known_heap(cache, heap))
            add_heap(jvm, heap);
    }
}

static void free_retired(struct code_cache *cache)
{
    vector_each (blob, &cache->retired)
        blob_free(*blob);
    cache->retired.count = 0;
}

void code_cache_begin_round(struct jvm *jvm)
{
    free_retired(jvm->code_cache);
    /* The heaps are all there before the first blob is. */
    if (jvm->code_cache->blobs.count < CODE_HEAP_LIMIT)
        find_heaps(jvm);
}

const struct code_heap *code_cache_heap(const struct code_cache *cache, uint64_t address)
{
    for (const struct code_heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count;
         heap++) {
        if (address >= heap->start && address < heap->limit)
            return heap;
    }
    return NULL;
}

struct blob *code_cache_known(const struct code_cache *cache, uint64_t address)
{
    const struct range *range = range_map_find(&cache->blobs, address);
    return range ? range->value : NULL;
}

struct blob *code_cache_owner(const struct code_cache *cache, const struct code *code)
{
    struct blob *known = code_cache_known(cache, code->address);
    if (known && known->code == code)
        return known;
    vector_each (blob, &cache->retired) {
        if ((*blob)->code == code)
            return *blob;
    }
    return NULL;
}

static void tell(struct jvm *jvm, struct code_event event)
{
    jvm->host->code.take(jvm->host->code.context, &event);
}

void code_cache_forget(struct jvm *jvm, uint64_t start, uint64_t end)
{
    struct range taken;
    while (range_map_take(&jvm->code_cache->blobs, start, end, &taken)) {
        struct blob *blob = taken.value;
        if (blob->header.method)
            turnover_note_code_end(jvm, MAX(blob->alive_at, blob->first_seen));
        vector_push(&jvm->code_cache->retired, blob);
        tell(jvm, (struct code_event){.kind = CODE_UNLOADED,
                                      .time = clock_now(),
                                      .address = blob->code->address,
                                      .size = blob->code->size});
    }
}

/* The census retires code whose block has been merged before it comes to what stands there now. */
static bool overlaps_retired_method(const struct code_cache *cache, uint64_t start, uint64_t end)
{
    vector_each (blob, &cache->retired) {
        const struct blob_header *header = &(*blob)->header;
        if (header->method && header->start < end && start < header->start + header->size)
            return true;
    }
    return false;
}

enum blob_state code_cache_visit(struct jvm *jvm, uint64_t block)
{
    struct blob_header header;
    enum blob_kind kind;
    uint64_t start = block + jvm->layout.block_bytes;
    /* Naming a new blob may begin another round, in which this header has not been checked. */
    uint64_t round = jvm->remote.round;
    enum blob_state state = blob_read_header(jvm, block, &header, &kind);
    struct blob *blob = code_cache_known(jvm->code_cache, start);
    if (state == BLOB_READY && blob && memcmp(&blob->header, &header, sizeof header) == 0) {
        blob->checked_round = round;
        return state;
    }
    bool is_new = state == BLOB_READY;
    if (!is_new && blob && turnover_is_calm(jvm) && jvm_has_ended(jvm))
        return BLOB_READY;
    code_cache_forget(jvm, start, start + (is_new ? header.size : 1));
    if (is_new && overlaps_retired_method(jvm->code_cache, start, start + header.size))
        turnover_note_code_reuse(jvm);
    if (!is_new || kind == BLOB_SCRATCH)
        return is_new ? BLOB_UNFINISHED : state;
    blob = blob_new(jvm, &header, kind);
    if (!blob)
        return BLOB_ABSENT;
    blob->checked_round = round;
    range_map_insert(&jvm->code_cache->blobs, (struct range){start, start + header.size, blob});
    if (!stub_names_divide(jvm, blob))
        tell(jvm, (struct code_event){
                      .kind = CODE_LOADED, .time = clock_now(), .code = code_retain(blob->code)});
    return state;
}

/* 0 if the address is in no block. */
static uint64_t find_block(struct jvm *jvm, uint64_t address)
{
    const struct code_heap *heap = code_cache_heap(jvm->code_cache, address);
    uint64_t segment = heap ? (address - heap->start) >> heap->segment_shift : 0;
    for (size_t hops = 0; heap && hops < SEGMENT_HOP_LIMIT; hops++) {
        uint8_t back;
        if (!remote_read(&jvm->remote, heap->segment_map + segment, &back, 1) ||
            back == FREE_SEGMENT || back > segment)
            break;
        if (back == 0)
            return heap->start + (segment << heap->segment_shift);
        segment -= back;
    }
    return 0;
}

static bool needs_no_check(const struct jvm *jvm, const struct blob *blob)
{
    bool is_lasting = blob->kind == BLOB_INTERPRETER || blob->kind == BLOB_ROUTINES ||
                      blob->kind == BLOB_FRAMELESS || blob->kind == BLOB_DEOPTIMISER;
    return is_lasting || blob->checked_round == jvm->remote.round ||
           (blob->header.method && turnover_spares_code(jvm, blob->alive_at));
}

static void expect_check(struct jvm *jvm, const struct blob *blob, uint64_t address)
{
    const struct code_heap *heap = code_cache_heap(jvm->code_cache, address);
    uint64_t entry =
        heap ? heap->segment_map + ((address - heap->start) >> heap->segment_shift) : 0;
    struct remote_span spans[] = {
        {entry - entry % REMOTE_PAGE_BYTES, REMOTE_PAGE_BYTES},
        blob_header_span(jvm, blob->header.start - jvm->layout.block_bytes),
    };
    remote_expect(&jvm->remote, spans, COUNT_OF(spans));
}

struct blob *code_cache_find(struct jvm *jvm, uint64_t address, uint64_t time)
{
    struct code_cache *cache = jvm->code_cache;
    struct blob *blob = code_cache_known(cache, address);
    if (blob && !needs_no_check(jvm, blob)) {
        expect_check(jvm, blob, address);
        /* A block that was merged into its neighbour keeps its old header, so the map decides. */
        if (find_block(jvm, address) + jvm->layout.block_bytes != blob->header.start &&
            !(turnover_is_calm(jvm) && jvm_has_ended(jvm))) {
            code_cache_forget(jvm, address, address + 1);
            turnover_note_code_reuse(jvm);
        }
        blob = NULL;
    }
    if (!blob) {
        uint64_t block = find_block(jvm, address);
        if (block)
            code_cache_visit(jvm, block);
        blob = code_cache_known(cache, address);
    }
    if (!blob || address < blob->header.code_start || address >= blob->header.code_end)
        return NULL;
    if (blob->checked_round == jvm->remote.round)
        blob->alive_at = MAX(blob->alive_at, time);
    return blob;
}

static uint64_t field_of(struct cursor in, uint64_t base, struct vm_field field)
{
    cursor_skip(&in, base + field.offset);
    return cursor_unsigned(&in, field.width);
}

/* From JDK 23 the records lie outside the blob. They are freed first, and their pointer changes. */
static bool has_same_records(const struct layout *layout, struct cursor block,
                             const struct blob *blob)
{
    return !layout->immutable_data.present ||
           field_of(block, layout->block_bytes, layout->immutable_data) +
                   field_of(block, layout->block_bytes, layout->pcs_offset) ==
               blob->header.pc_descs;
}

/* The JVM frees code before its methods, so a header that stands vouches for all. */
bool code_cache_confirm(struct jvm *jvm, struct blob *blob)
{
    if (!blob->has_new_records)
        return true;
    const struct layout *layout = &jvm->layout;
    uint8_t bytes[HEADER_BYTES];
    /* Not through the cache: this must be younger than the records. */
    struct cursor block =
        cursor_over(bytes, jvm->remote.memory->read(jvm->remote.memory,
                                                    blob->header.start - layout->block_bytes, bytes,
                                                    sizeof bytes));
    if (!block.left)
        return turnover_is_calm(jvm);
    blob->has_new_records =
        !field_of(block, 0, layout->block_used) ||
        field_of(block, layout->block_bytes, layout->method) != blob->header.method ||
        field_of(block, layout->block_bytes, layout->compile_id) != blob->header.compile_id ||
        !has_same_records(layout, block, blob);
    return !blob->has_new_records;
}

void code_cache_renew_functions(struct jvm *jvm)
{
    range_map_each (range, &jvm->code_cache->blobs) {
        struct blob *blob = range->value;
        blob_scopes_free(blob->scopes);
        blob->scopes = NULL;
        if (blob->function)
            blob->function = methods_keep_function(jvm->methods, &blob->code->function);
    }
}

void code_cache_free(struct code_cache *cache)
{
    free_retired(cache);
    range_map_each (range, &cache->blobs)
        blob_free(range->value);
    range_map_free(&cache->blobs);
    vector_free(&cache->retired);
    free(cache);
}
