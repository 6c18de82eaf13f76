/* Where this JVM keeps what a stack walk needs. Of fields that stand for each other, one is
 * present. */
#pragma once

#include "runtime/hotspot/vm_tables.h"

struct layout {
    unsigned version; /* 8, 11, 17, ... */

    struct vm_field release, major_version;
    struct vm_field collected_heap, total_collections, may_hotswap;
    struct vm_field call_stub_return;

    struct vm_field only_heap, heaps, array_length, array_data;
    struct vm_field heap_memory, heap_segment_map, heap_segment_shift;
    struct vm_field space_low, space_high, space_limit;
    struct vm_field block_used;

    struct vm_field blob_name, blob_size, blob_frame_size, blob_frame_complete;
    struct vm_field blob_code_begin, blob_code_offset, blob_code_end, blob_data_offset;
    struct vm_field blob_mutable_data, blob_relocation_size;

    struct vm_field method, compile_id, level, state, entry_bci, original_pc;
    struct vm_field verified_entry, verified_entry_offset, osr_entry, stub_offset;
    struct vm_field deopt_begin, deopt_offset, deopt_handle_begin, deopt_handle_offset;
    struct vm_field immutable_data, pcs_offset, dependencies_offset;
    struct vm_field scopes_begin, scopes_offset, metadata_offset;
    struct vm_field pc_offset, pc_scope;

    struct vm_field const_method, constants, code_size, name_index, signature_index, method_flags;
    struct vm_field pool_holder, pool_length, pool_source_index, class_source_index, class_name;
    struct vm_field symbol_length, symbol_body;

    struct vm_field interpreter, queue_buffer, queue_begin, queue_end;
    struct vm_field codelet_size, codelet_description;

    uint64_t block_bytes, pc_desc_bytes, const_method_bytes, pool_bytes, codelet_bytes;
    uint64_t nmethod_bytes; /* a hint: 0 if unknown */
    int64_t has_lines_flag;
};

/* The error names the first thing that this JVM lacks. */
struct error *layout_resolve(struct layout *layout, const struct vm_tables *tables,
                             struct remote *remote);
