#include "runtime/hotspot/layout.h"

#define PC_DESC_LIMIT 64

enum need {
    NEEDED,
    OPTIONAL,
    OR_PREVIOUS, /* needed if the one before, which is optional, is absent */
};

struct wanted_field {
    size_t member;
    const char *names;
    enum need need;
};

#define WANT(member, names, need)                    \
    {                                                \
        offsetof(struct layout, member), names, need \
    }

static const struct wanted_field wanted[] = {
    WANT(release, "Abstract_VM_Version::_s_vm_release", NEEDED),
    WANT(major_version, "Abstract_VM_Version::_vm_major_version", NEEDED),
    WANT(collected_heap, "Universe::_collectedHeap", NEEDED),
    WANT(total_collections, "CollectedHeap::_total_collections", NEEDED),
    WANT(may_hotswap, "JvmtiExport::_can_hotswap_or_post_breakpoint", OPTIONAL),
    WANT(call_stub_return, "StubRoutines::_call_stub_return_address", NEEDED),

    WANT(only_heap, "CodeCache::_heap", OPTIONAL),
    WANT(heaps, "CodeCache::_heaps", OR_PREVIOUS),
    WANT(array_length, "GrowableArrayBase::_len|GenericGrowableArray::_len", NEEDED),
    WANT(array_data, "GrowableArray<int>::_data", NEEDED),
    WANT(heap_memory, "CodeHeap::_memory", NEEDED),
    WANT(heap_segment_map, "CodeHeap::_segmap", NEEDED),
    WANT(heap_segment_shift, "CodeHeap::_log2_segment_size", NEEDED),
    WANT(space_low, "VirtualSpace::_low", NEEDED),
    WANT(space_high, "VirtualSpace::_high", NEEDED),
    WANT(space_limit, "VirtualSpace::_high_boundary", NEEDED),
    WANT(block_used, "HeapBlock::Header::_used", NEEDED),

    WANT(blob_name, "CodeBlob::_name", NEEDED),
    WANT(blob_size, "CodeBlob::_size", NEEDED),
    WANT(blob_frame_size, "CodeBlob::_frame_size", NEEDED),
    WANT(blob_frame_complete, "CodeBlob::_frame_complete_offset", NEEDED),
    WANT(blob_code_begin, "CodeBlob::_code_begin", OPTIONAL),
    WANT(blob_code_offset, "CodeBlob::_code_offset", OR_PREVIOUS),
    WANT(blob_code_end, "CodeBlob::_code_end", OPTIONAL),
    WANT(blob_data_offset, "CodeBlob::_data_offset", OR_PREVIOUS),
    WANT(blob_relocation_size, "CodeBlob::_relocation_size", OPTIONAL),

    WANT(method, "nmethod::_method|CompiledMethod::_method", NEEDED),
    WANT(compile_id, "nmethod::_compile_id", NEEDED),
    WANT(level, "nmethod::_comp_level", NEEDED),
    WANT(state, "nmethod::_state", NEEDED),
    WANT(entry_bci, "nmethod::_entry_bci", NEEDED),
    WANT(original_pc, "nmethod::_orig_pc_offset", NEEDED),
    WANT(osr_entry, "nmethod::_osr_entry_point", NEEDED),
    WANT(stub_offset, "nmethod::_stub_offset", NEEDED),
    WANT(verified_entry, "nmethod::_verified_entry_point", OPTIONAL),
    WANT(verified_entry_offset, "nmethod::_verified_entry_offset", OR_PREVIOUS),
    WANT(deopt_begin, "CompiledMethod::_deopt_handler_begin", OPTIONAL),
    WANT(deopt_offset,
         "nmethod::_deopt_handler_offset|nmethod::_deoptimize_offset|"
         "nmethod::_deopt_handler_entry_offset",
         OR_PREVIOUS),
    WANT(deopt_handle_begin, "CompiledMethod::_deopt_mh_handler_begin", OPTIONAL),
    WANT(deopt_handle_offset, "nmethod::_deopt_mh_handler_offset|nmethod::_deoptimize_mh_offset",
         OPTIONAL),
    WANT(pcs_offset, "nmethod::_scopes_pcs_offset", NEEDED),
    WANT(immutable_data, "nmethod::_immutable_data", OPTIONAL),
    WANT(dependencies_offset, "nmethod::_dependencies_offset", OR_PREVIOUS),
    WANT(scopes_begin, "CompiledMethod::_scopes_data_begin", OPTIONAL),
    WANT(scopes_offset, "nmethod::_scopes_data_offset", OR_PREVIOUS),
    WANT(blob_mutable_data, "CodeBlob::_mutable_data", OPTIONAL),
    WANT(metadata_offset, "nmethod::_metadata_offset", OR_PREVIOUS),
    WANT(pc_offset, "PcDesc::_pc_offset", NEEDED),
    WANT(pc_scope, "PcDesc::_scope_decode_offset", NEEDED),

    WANT(const_method, "Method::_constMethod", NEEDED),
    WANT(constants, "ConstMethod::_constants", NEEDED),
    WANT(code_size, "ConstMethod::_code_size", NEEDED),
    WANT(name_index, "ConstMethod::_name_index", NEEDED),
    WANT(signature_index, "ConstMethod::_signature_index", NEEDED),
    WANT(method_flags, "ConstMethod::_flags._flags|ConstMethod::_flags", NEEDED),
    WANT(pool_holder, "ConstantPool::_pool_holder", NEEDED),
    WANT(pool_length, "ConstantPool::_length", NEEDED),
    WANT(pool_source_index, "ConstantPool::_source_file_name_index", OPTIONAL),
    WANT(class_source_index, "InstanceKlass::_source_file_name_index", OR_PREVIOUS),
    WANT(class_name, "Klass::_name", NEEDED),
    WANT(symbol_length, "Symbol::_length|Symbol::_length_and_refcount", NEEDED),
    WANT(symbol_body, "Symbol::_body", NEEDED),

    WANT(interpreter, "AbstractInterpreter::_code", NEEDED),
    WANT(queue_buffer, "StubQueue::_stub_buffer", NEEDED),
    WANT(queue_begin, "StubQueue::_queue_begin", NEEDED),
    WANT(queue_end, "StubQueue::_queue_end", NEEDED),
    WANT(codelet_size, "InterpreterCodelet::_size", NEEDED),
    WANT(codelet_description, "InterpreterCodelet::_description", NEEDED),
};

static struct error *lacks(const char *names)
{
    return error_new("its tables lack %s", names);
}

static struct error *resolve_size(const struct vm_tables *tables, const char *type, uint64_t *size)
{
    *size = vm_tables_size(tables, type);
    return *size ? NULL : lacks(type);
}

/* Up to JDK 8 the VM had numbers of its own: 25 with the update as its minor version. */
static unsigned read_version(const struct layout *layout, const struct vm_tables *tables,
                             struct remote *remote)
{
    if (!vm_tables_field(tables, "Abstract_VM_Version::_vm_security_version").present &&
        layout->only_heap.present)
        return 8;
    return vm_field_read(remote, 0, layout->major_version);
}

struct error *layout_resolve(struct layout *layout, const struct vm_tables *tables,
                             struct remote *remote)
{
    bool previous_present = true;
    for (const struct wanted_field *want = wanted; want < wanted + COUNT_OF(wanted); want++) {
        struct vm_field *field = (struct vm_field *)((char *)layout + want->member);
        *field = vm_tables_field(tables, want->names);
        if (!field->present &&
            (want->need == NEEDED || (want->need == OR_PREVIOUS && !previous_present)))
            return lacks(want->names);
        previous_present = field->present;
    }
    TRY(resolve_size(tables, "HeapBlock", &layout->block_bytes));
    TRY(resolve_size(tables, "PcDesc", &layout->pc_desc_bytes));
    TRY(resolve_size(tables, "ConstMethod", &layout->const_method_bytes));
    TRY(resolve_size(tables, "ConstantPool", &layout->pool_bytes));
    TRY(resolve_size(tables, "InterpreterCodelet", &layout->codelet_bytes));
    layout->nmethod_bytes = vm_tables_size(tables, "nmethod");
    const char *has_lines =
        "ConstMethodFlags::_misc_has_linenumber_table|ConstMethod::_has_linenumber_table";
    if (!vm_tables_constant(tables, has_lines, &layout->has_lines_flag))
        return lacks(has_lines);
    if (layout->pc_desc_bytes > PC_DESC_LIMIT || layout->pc_offset.offset > PC_DESC_LIMIT ||
        layout->pc_scope.offset > PC_DESC_LIMIT)
        return error_new("its PcDesc is of a form that we do not know");
    /* JDK 12 to 14 keep a symbol's length in the upper half of a word. */
    if (!vm_tables_field(tables, "Symbol::_length").present) {
        layout->symbol_length.offset += sizeof(uint16_t);
        layout->symbol_length.width = sizeof(uint16_t);
    }
    layout->version = read_version(layout, tables, remote);
    return NULL;
}
