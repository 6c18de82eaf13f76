/* Our own copies of what Mono knows of types and methods. They outlive unloading. */
#pragma once

#include "trace_state.h"

#define OBJECT_ALIGNMENT 8

struct trace_type {
    const char *name;
    bool has_one_size;
    bool is_made_by_throws; /* Mono itself may allocate one while it throws */
    _Atomic uint32_t size;  /* 0 until an object has been seen */
};

struct trace_method {
    struct sender_function function;
    bool is_wrapper;
    bool is_exception_constructor;
};

void trace_names_start(struct tracer *tracer);
void trace_names_stop(struct tracer *tracer);

/* Never NULL. It takes no lock and asks Mono nothing, so the world may be stopped. */
struct trace_type *trace_type_of(struct tracer *tracer, const MonoVTable *vtable);

/* NULL without memory. */
const struct trace_method *trace_method_of(struct tracer *tracer, MonoMethod *method);

/* What an object of this size takes of the heap. */
static inline uint64_t object_size_aligned(uint64_t size)
{
    return (size + OBJECT_ALIGNMENT - 1) & -(uint64_t)OBJECT_ALIGNMENT;
}
