/* The label by which the profiler module describes a piece of code. The module includes this too.
 */
#pragma once

enum mono_code_kind {
    MONO_CODE_COMPILED = 1,
    MONO_CODE_PRECOMPILED = 2,
    MONO_CODE_STUB = 3,
};

#define MONO_LABEL_START "\037mono "
#define MONO_LABEL_SEPARATOR "\037"

/* Kind, flags of enum channel_function_flag, first line; name, signature, assembly, file. */
#define MONO_LABEL_FORMAT MONO_LABEL_START "%d %u %u\037%s\037%s\037%s\037%s"
