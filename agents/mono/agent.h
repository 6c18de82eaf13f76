/* What the parts of the profiler module share. Mono loads it before it runs any managed code. */
#pragma once

#include <mono/metadata/profiler.h>

#include "sender_activity.h"

#define AGENT_NAME_SIZE 1024

/* Mono hands this to the callbacks of the handle that the entry point makes. */
struct _MonoProfiler { /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
    struct sender sender;
};

/* The process's one sender. */
struct sender *agent_sender(void);

/* The texts of `function` point into the rest, so this is not to be copied. */
struct method_description {
    struct sender_function function;
    bool is_wrapper; /* made by Mono, to pass a call on */
    char name[AGENT_NAME_SIZE];
    char signature[AGENT_NAME_SIZE];
    char file[AGENT_NAME_SIZE];
};

/*
 * As the samples show it: "Namespace.Class.Method". These two may take locks and read a file, so
 * they are not for a signal handler, nor for while the world is stopped.
 */
void method_describe(MonoMethod *method, struct method_description *description);

/* 0 if the assembly has no symbols. */
uint32_t method_line_at(MonoMethod *method, uint32_t il_offset);

/* "System.Collections.Generic.List<System.String>", "Outer.Inner[]". Returns `name`. */
const char *class_describe(MonoClass *type, char name[AGENT_NAME_SIZE]);
