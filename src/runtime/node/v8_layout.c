#include "runtime/node/v8_layout.h"

#include <stddef.h>
#include <string.h>

#include "base/alloc.h"

/* Without pointer compression, a small integer is the upper half of its word. */
#define SMALL_INTEGER_SHIFT_SIZE 31
#define FIRST_NON_STRING_TYPE 128

static const struct v8_release releases[] = {
    {11, 3, 32, 16, 32, 16, 24, 48, 56, 3, 1, 12, -1, -40, 0}, /* Node 20 */
    {12, 4, 24, 16, 32, 8, 16, 48, 52, 3, 1, 12, 3, -48, 0},   /* Node 22 */
    {13, 6, 24, 24, 40, 8, 16, 52, 56, 3, 1, 8, 5, -48, 4},    /* Node 24 */
    {14, 6, 24, 24, 40, 8, 16, 52, 56, 4, 2, 8, 5, -48, 4},    /* Node 26 */
};

static const struct {
    const char *name;
    enum v8_kind kind;
} types[] = {
    {"type_ByteArray__BYTE_ARRAY_TYPE", V8_BYTES},
    {"type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE", V8_BYTES},
    {"type_FixedArray__FIXED_ARRAY_TYPE", V8_ARRAY},
    {"type_WeakFixedArray__WEAK_FIXED_ARRAY_TYPE", V8_ARRAY},
    {"type_TrustedFixedArray__TRUSTED_FIXED_ARRAY_TYPE", V8_ARRAY},
    {"type_TrustedWeakFixedArray__TRUSTED_WEAK_FIXED_ARRAY_TYPE", V8_ARRAY},
    {"type_ProtectedFixedArray__PROTECTED_FIXED_ARRAY_TYPE", V8_ARRAY},
    {"type_BytecodeArray__BYTECODE_ARRAY_TYPE", V8_BYTECODE},
    {"type_Code__CODE_TYPE", V8_CODE},
    {"type_InstructionStream__INSTRUCTION_STREAM_TYPE", V8_INSTRUCTIONS},
    {"type_Script__SCRIPT_TYPE", V8_SCRIPT},
    {"type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", V8_SHARED},
    {"type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE", V8_SHARED_WRAPPER},
    {"type_ScopeInfo__SCOPE_INFO_TYPE", V8_SCOPE},
    {"type_DebugInfo__DEBUG_INFO_TYPE", V8_DEBUG_INFO},
    {"type_FeedbackVector__FEEDBACK_VECTOR_TYPE", V8_FEEDBACK},
};

#define FIELD(name) offsetof(struct v8_layout, name)

static const struct {
    size_t field;
    const char *name;
    const char *later_name;
} fields[] = {
    {FIELD(map_type), "class_Map__instance_type__uint16_t", NULL},
    {FIELD(function_shared), "class_JSFunction__shared__SharedFunctionInfo", NULL},
    {FIELD(frame_function), "off_fp_function", NULL},
    {FIELD(wasm_frame_type), "frametype_WasmFrame", NULL},
    {FIELD(bytecode_data), "class_BytecodeArray__data__uintptr_t", NULL},
    {FIELD(instructions_start), "class_InstructionStream__instruction_start__uintptr_t", NULL},
    {FIELD(baseline_kind), "CodeKindBaseline", NULL},
    {FIELD(script_source), "class_Script__source__Object", NULL},
    {FIELD(script_name), "class_Script__name__Object", NULL},
    {FIELD(scope_variable_count), "scopeinfo_idx_ncontextlocals", NULL},
    {FIELD(scope_variables), "scopeinfo_idx_first_vars", NULL},
    {FIELD(deopt_inlined_count), "DeoptimizationDataInlinedFunctionCountIndex", NULL},
    {FIELD(deopt_literals), "DeoptimizationDataLiteralArrayIndex", NULL},
    {FIELD(deopt_compilation), "DeoptimizationDataOptimizationIdIndex", NULL},
    {FIELD(deopt_shared), "DeoptimizationDataSharedFunctionInfoIndex",
     "DeoptimizationDataWrappedSharedFunctionInfoIndex"},
    {FIELD(deopt_inlining_positions), "DeoptimizationDataInliningPositionsIndex", NULL},
};

static bool read_export(struct binary *binary, const char *name, int *value)
{
    struct symbol symbol;
    return binary_find_export(binary, name, &symbol) &&
           binary_read(binary, symbol.address, value, sizeof *value) == sizeof *value;
}

static bool read_constant(struct binary *binary, const char *name, int *value)
{
    if (!name)
        return false;
    AUTO_FREE char *symbol = text_format("v8dbg_%s", name);
    return read_export(binary, symbol, value);
}

/* Some builds do not export the numbers. */
static bool read_release(struct binary *binary, struct v8_release *release)
{
    struct symbol symbol;
    int numbers[2] = {0};
    static const char *const names[] = {"_ZN2v88internal7Version6major_E",
                                        "_ZN2v88internal7Version6minor_E"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (binary_find_export(binary, names[index], &symbol) ||
            binary_find_symbol(binary, names[index], &symbol))
            binary_read(binary, symbol.address, &numbers[index], sizeof *numbers);
    for (size_t row = 0; row < COUNT_OF(releases); row++) {
        if (releases[row].major == numbers[0] && releases[row].minor == numbers[1]) {
            *release = releases[row];
            return true;
        }
    }
    return false;
}

bool v8_layout_read(struct binary *binary, struct v8_layout *layout)
{
    *layout = (struct v8_layout){0};
    int value = 0;
    if (!read_constant(binary, "SmiShiftSize", &value) || value != SMALL_INTEGER_SHIFT_SIZE ||
        !read_release(binary, &layout->release))
        return false;
    memset(layout->kinds, V8_STRING, FIRST_NON_STRING_TYPE);
    for (size_t row = 0; row < COUNT_OF(types); row++)
        if (read_constant(binary, types[row].name, &value) && (unsigned)value < V8_TYPE_LIMIT)
            layout->kinds[value] = types[row].kind;
    for (size_t row = 0; row < COUNT_OF(fields); row++) {
        if (!read_constant(binary, fields[row].name, &value) &&
            !read_constant(binary, fields[row].later_name, &value))
            return false;
        memcpy((char *)layout + fields[row].field, &value, sizeof value);
    }
    return true;
}
