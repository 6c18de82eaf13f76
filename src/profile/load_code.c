#include "base/cursor.h"
#include "profile/loader_state.h"

static uint32_t add_stand_in(struct profile *profile, const char *name, uint32_t flags,
                             uint32_t problem)
{
    struct profile_function function = profile->functions.items[0];
    function.name = profile_text(profile, name);
    function.flags = flags;
    struct profile_frame frame = profile->frames.items[0];
    frame.function = profile_add_function(profile, &function);
    frame.problem = problem;
    return profile_add_frame(profile, &frame);
}

void loader_make_stand_ins(struct loader *loader)
{
    struct profile *profile = loader->profile;
    uint32_t nameless =
        loader_new_problem(loader, PROBLEM_UNNAMED,
                           "the names of these frames are missing from the recording", DAMAGE_FIX);
    uint32_t missing_root = loader_new_problem(
        loader, PROBLEM_TRUNCATED, "the outer frames are missing from the recording", DAMAGE_FIX);
    loader->stand_ins = (struct stand_ins){
        .truncated = add_stand_in(profile, TRUNCATED_NAME, 0, 0),
        .missing = add_stand_in(profile, "[unknown: damaged]", FUNCTION_UNKNOWN, nameless),
        .empty = add_stand_in(profile, "[unknown: no stack]", FUNCTION_UNKNOWN, 0),
        .missing_root = missing_root,
    };
}

void load_module(struct loader *loader, const struct module_record *record)
{
    struct profile *profile = loader->profile;
    uint32_t path = interner_add_text(&profile->texts, record->path ? record->path : "");
    id_table_put(&loader->modules, record->id, path);
    struct cursor build_id = cursor_over(record->build_id.bytes, record->build_id.size);
    uint64_t build = cursor_u64(&build_id);
    uint64_t key = (uintptr_t)interner_text(&profile->texts, path);
    uint64_t earlier = map_get(&profile->builds, key);
    map_put(&profile->builds, key, build && (!earlier || earlier == build) ? build : BUILD_UNKNOWN);
}

static const char *find_module(struct loader *loader, uint64_t id)
{
    uint32_t text = id_table_get(&loader->modules, id);
    return text ? interner_text(&loader->profile->texts, text)
                : profile_text(loader->profile, id ? UNKNOWN_NAME : "");
}

void load_function(struct loader *loader, const struct function_record *record)
{
    struct profile *profile = loader->profile;
    bool named = record->name && *record->name;
    struct profile_function function = {
        .name = profile_text(profile, named ? record->name : UNKNOWN_NAME),
        .signature = profile_text(profile, record->signature),
        .module = find_module(loader, record->module),
        .file = profile_text(profile, record->file),
        .line = record->line,
        .column = record->column,
        .flags = record->flags | (named ? 0 : FUNCTION_UNKNOWN),
    };
    id_table_put(&loader->functions, record->id, profile_add_function(profile, &function));
}

void load_code(struct loader *loader, const struct code_record *record)
{
    struct profile *profile = loader->profile;
    uint32_t process = loader_find_process(loader, record->process);
    struct profile_code code = {
        .time = process ? record->time : 0,
        .address = record->address,
        .size = record->size,
        .compiler = profile_text(profile, record->compiler),
        .process = process,
        .function = id_table_get(&loader->functions, record->function),
        .tier = tier_from_file(record->tier),
        .flags = record->flags,
        .end_time = UINT64_MAX,
    };
    uint32_t index = profile_add_code(profile, &code);
    id_table_put(&loader->code, record->id, index);
    if (record->flags & CODE_RECORD_COUNTED) {
        /* A segment that stands by itself may count again what an earlier one did. */
        uint32_t count = map_get(&loader->compilations, index) + 1;
        map_put(&loader->compilations, index, count);
        uint32_t *compilations = &profile->code.items[index].compilations;
        *compilations = MAX(*compilations, count);
    }
}

void load_code_move(struct loader *loader, const struct code_move_record *record)
{
    uint32_t code = id_table_get(&loader->code, record->code);
    if (code)
        vector_push(&loader->profile->moves,
                    (struct profile_code_move){record->time, record->address, code});
}

void load_code_end(struct loader *loader, const struct life_end_record *record)
{
    uint32_t code = id_table_get(&loader->code, record->id);
    if (code)
        loader->profile->code.items[code].end_time = record->time;
}

void load_mapping(struct loader *loader, const struct mapping_record *record)
{
    struct profile_mapping mapping = {
        .time = record->time,
        .address = record->address,
        .size = record->size,
        .file_address = record->file_address,
        .module = find_module(loader, record->module),
        .process = loader_find_process(loader, record->process),
    };
    if (mapping.process && id_table_get(&loader->modules, record->module))
        vector_push(&loader->profile->mappings, mapping);
}

void load_code_label(struct loader *loader, const struct code_label_record *record)
{
    struct profile_code_label label = {record->offset, profile_text(loader->profile, record->name),
                                       id_table_get(&loader->code, record->code)};
    if (label.code)
        vector_push(&loader->profile->code_labels, label);
}

static void add_inlined_span(struct loader *loader, const struct location_record *record,
                             uint32_t code)
{
    uint64_t size = MIN(loader->profile->code.items[code].size, UINT32_MAX);
    uint64_t offset = record->address;
    if (record->scopes.count < 2 || !record->same_after || offset >= size)
        return;
    struct profile_inlined_span span = {
        .code = code,
        .function = id_table_get(&loader->functions,
                                 record->scopes.items[record->scopes.count - 1].function),
        .start = offset - MIN(record->same_before, offset),
        .end = offset + MIN(record->same_after, size - offset),
    };
    if (span.function)
        vector_push(&loader->profile->inlined_spans, span);
}

static uint32_t add_scope(struct loader *loader, struct profile_frame frame,
                          const struct scope *scope)
{
    struct profile *profile = loader->profile;
    frame.function = id_table_get(&loader->functions, scope->function);
    if (!frame.function)
        return loader->stand_ins.missing;
    frame.line = scope->line;
    frame.file = scope->file && *scope->file ? profile_text(profile, scope->file)
                                             : profile->functions.items[frame.function].file;
    return profile_add_frame(profile, &frame);
}

void load_tail_call(struct loader *loader, const struct tail_call_record *record)
{
    struct profile_frame frame = {.tier = tier_from_file(record->tier), .flags = FRAME_RESTORED};
    uint32_t callee = id_table_get(&loader->code, record->callee);
    if (!callee || record->location > UINT32_MAX)
        return;
    segment_start_tail_call(&loader->segment, record->location, callee);
    for (size_t i = 0; i < record->scopes.count; i++)
        segment_add_frame(&loader->segment, add_scope(loader, frame, &record->scopes.items[i]));
    segment_end_location(&loader->segment);
}

void load_location(struct loader *loader, const struct location_record *record)
{
    struct profile_frame frame = {
        .address = record->address,
        .code = id_table_get(&loader->code, record->code),
        .problem = loader_find_problem(loader, record->problem, PROBLEM_UNNAMED),
        .tier = tier_from_file(record->tier),
    };
    /* An offset into code that we do not know must not pass for an address. */
    if (record->code && !frame.code)
        frame.address = 0;
    add_inlined_span(loader, record, frame.code);
    segment_start_location(&loader->segment, record->id);
    for (; frame.inline_depth < record->scopes.count; frame.inline_depth++)
        segment_add_frame(&loader->segment,
                          add_scope(loader, frame, &record->scopes.items[frame.inline_depth]));
    segment_end_location(&loader->segment);
}
