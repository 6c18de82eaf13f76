/* The little of V8's and Node's public C++ interface that the hook uses, as C sees it. */
#pragma once

#include <stddef.h>

#define V8_GET_VERSION "_ZN2v82V810GetVersionEv"
#define V8_GET_CURRENT_ISOLATE "_ZN2v87Isolate10GetCurrentEv"
#define V8_SET_HANDLER \
    "_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE"
#define V8_REQUEST_INTERRUPT "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_"
#define V8_ADD_GC_PROLOGUE \
    "_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_"
#define V8_ADD_GC_EPILOGUE \
    "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEES2_"
#define V8_GET_HEAP_STATISTICS "_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE"
#define V8_SET_HISTOGRAM_FUNCTION "_ZN2v87Isolate26SetCreateHistogramFunctionEPFPvPKciimE"
#define V8_SET_SAMPLE_FUNCTION "_ZN2v87Isolate29SetAddHistogramSampleFunctionEPFvPviE"
#define V8_SET_COUNTER_FUNCTION "_ZN2v87Isolate18SetCounterFunctionEPFPiPKcE"
#define V8_SET_EVENT_LOGGER "_ZN2v87Isolate14SetEventLoggerEPFvPKciE"
#define V8_COLLECT "_ZN2v87Isolate21LowMemoryNotificationEv"
#define V8_GET_CONTEXT "_ZN2v87Isolate17GetCurrentContextEv"
#define NODE_GET_ENVIRONMENT "_ZN4node21GetCurrentEnvironmentEN2v85LocalINS0_7ContextEEE"
#define NODE_REQUEST_INTERRUPT "_ZN4node16RequestInterruptEPNS_11EnvironmentEPFvPvES2_"
#define NODE_ADD_CLEANUP "napi_add_env_cleanup_hook"
#define NODE_GET_PROPERTY "napi_get_named_property"
#define NODE_SET_PROPERTY "napi_set_named_property"
#define NODE_READ_STRING "napi_get_value_string_utf8"
#define NODE_MAKE_STRING "napi_create_string_utf8"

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

enum v8_gc_type {
    V8_GC_SCAVENGE = 1,
    V8_GC_MINOR_MARK_SWEEP = 2,
    V8_GC_MARK_COMPACT = 4,
};

enum v8_gc_flag {
    V8_GC_FORCED = 4,
    V8_GC_ALL_GARBAGE = 16,
    V8_GC_FOR_EXTERNAL_MEMORY = 32,
};

enum v8_event_status {
    V8_EVENT_START,
    V8_EVENT_END,
};

/* v8::HeapStatistics, which grows at its end. Node 26 has ten more words. */
struct v8_heap_statistics {
    size_t total_size;
    size_t executable_size;
    size_t physical_size;
    size_t available_size;
    size_t used_size;
    size_t more[64];
};

typedef void v8_handler(const struct v8_event *event);
typedef const char *v8_get_version(void);
typedef const char *v8_get_current_isolate(void);
typedef void v8_set_handler(const char *isolate, int options, v8_handler *handler);
typedef void v8_interrupt(const char *isolate, void *context);
typedef void v8_request_interrupt(const char *isolate, v8_interrupt *interrupt, void *context);
typedef void v8_gc_callback(const char *isolate, int type, int flags);
typedef void v8_add_gc_callback(const char *isolate, v8_gc_callback *callback, int types);
typedef void v8_get_heap_statistics(const char *isolate, struct v8_heap_statistics *statistics);
typedef void v8_set_histogram_function(const char *isolate,
                                       void *(*create)(const char *name, int least, int most,
                                                       size_t buckets));
typedef void v8_set_sample_function(const char *isolate, void (*add)(void *histogram, int sample));
typedef void v8_set_counter_function(const char *isolate, _Atomic int *(*find)(const char *name));
typedef void v8_set_event_logger(const char *isolate, void (*log)(const char *name, int status));
typedef void v8_collect(const char *isolate);
typedef void *v8_get_context(const char *isolate);
typedef void *node_get_environment(void *context);
typedef void node_request_interrupt(void *environment, void (*call)(void *context), void *context);
typedef int node_get_property(void *addon_environment, void *object, const char *name,
                              void **value);
typedef int node_set_property(void *addon_environment, void *object, const char *name, void *value);
typedef int node_read_string(void *addon_environment, void *value, char *text, size_t size,
                             size_t *length);
typedef int node_make_string(void *addon_environment, const char *text, size_t length,
                             void **value);
typedef int node_add_cleanup(void *addon_environment, void (*call)(void *context), void *context);
