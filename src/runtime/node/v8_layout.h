/*
 * Where V8 keeps things in its objects. Node exports most of that as v8dbg_ constants. The rest is
 * known for each release, and a release that is not known is not read. Offsets are in bytes.
 */
#pragma once

#include "binary/binary.h"

enum v8_kind {
    V8_OTHER,
    V8_STRING,
    V8_BYTES, /* a ByteArray, plain or trusted */
    V8_ARRAY, /* a FixedArray: plain, weak, trusted or protected */
    V8_BYTECODE,
    V8_CODE,
    V8_INSTRUCTIONS, /* an InstructionStream */
    V8_SCRIPT,
    V8_SHARED, /* a SharedFunctionInfo */
    V8_SHARED_WRAPPER,
    V8_SCOPE,
    V8_DEBUG_INFO,
    V8_FEEDBACK,
};

#define V8_TYPE_LIMIT 512

/* What no release exports, or only some. */
struct v8_release {
    int major;
    int minor;
    int bytecode_positions;
    int shared_name; /* or its ScopeInfo */
    int shared_script;
    int code_data; /* deoptimisation data, or a baseline function's bytecode */
    int code_positions;
    int code_flags;
    int code_size;
    int regexp_kind;
    int position_flag_bits; /* below the code offset, in an entry of a position table */
    int scope_flags;
    int module_scope;    /* the type of scope that has one more word before its variables; or -1 */
    int frame_feedback;  /* from rbp, in a baseline frame, and later an interpreted one */
    int safepoint_count; /* in the header of Maglev's table */
};

struct v8_layout {
    struct v8_release release;
    uint8_t kinds[V8_TYPE_LIMIT]; /* enum v8_kind, by instance type */

    int map_type;
    int function_shared;
    int frame_function; /* from rbp */
    int wasm_frame_type;
    int bytecode_data;
    int instructions_start;
    int baseline_kind; /* Maglev's and TurboFan's follow it */
    int script_source;
    int script_name;
    int scope_variable_count; /* an index of words, as is the next */
    int scope_variables;

    /* Indices into deoptimisation data. */
    int deopt_inlined_count;
    int deopt_literals;
    int deopt_compilation; /* a number that no other has */
    int deopt_shared;      /* the function's own, perhaps in a wrapper */
    int deopt_inlining_positions;
};

/* False if this V8 cannot be read: an unknown release, compressed pointers, or no constants. */
bool v8_layout_read(struct binary *binary, struct v8_layout *layout);
