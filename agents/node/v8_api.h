/* The little of V8's public C++ interface that the hook uses, as C sees it. */
#pragma once

#include <stddef.h>

#define V8_GET_VERSION "_ZN2v82V810GetVersionEv"
#define V8_GET_CURRENT_ISOLATE "_ZN2v87Isolate10GetCurrentEv"
#define V8_SET_HANDLER \
    "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE"
#define V8_REQUEST_INTERRUPT "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_"

#define V8_LIST_EXISTING_CODE 1

enum v8_event_type {
    V8_CODE_ADDED,
    V8_CODE_MOVED,
};

enum v8_code_type {
    V8_BYTECODE,
    V8_MACHINE_CODE,
};

/* v8::JitCodeEvent. V8 fills in only the fields that the type of event uses. */
struct v8_event {
    enum v8_event_type type;
    enum v8_code_type code_type;
    const char *start;
    size_t size;
    const char *const *function; /* a handle to its SharedFunctionInfo, or NULL */
    void *user_data;
    void *wasm_source_info;
    union {
        struct {
            const char *text;
            size_t length;
        } label;
        size_t line_info[3];
        const char *destination;
    };
    const char *isolate;
};

typedef void v8_handler(const struct v8_event *event);
typedef const char *v8_get_version(void);
typedef const char *v8_get_current_isolate(void);
typedef void v8_set_handler(const char *isolate, int options, v8_handler *handler);
typedef void v8_interrupt(const char *isolate, void *context);
typedef void v8_request_interrupt(const char *isolate, v8_interrupt *interrupt, void *context);
