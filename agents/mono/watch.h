/* What is always watched. A handle holds one callback for each event, so each part gets its own. */
#pragma once

#include "agent.h"
#include "runtime/mono/label_format.h"

/* The end of the memory that holds code. */
void code_watch(MonoProfilerHandle handle);

/* jit_begin and jit_done, which tell of precompiled methods too. */
void compilations_watch(MonoProfilerHandle handle);

/* This thread has just had code written for a method, so that one is not precompiled. */
void compilations_note_code(MonoMethod *method, const void *start);

/* Describes a method's code to the recorder. */
void code_announce(MonoJitInfo *code, bool is_just_compiled);

/* The address and the label are filled in from `code.bytes` and the function. */
void code_send(struct sender_code code, enum mono_code_kind kind,
               const struct sender_function *function);

void stubs_watch(MonoProfilerHandle handle);
void collections_watch(MonoProfilerHandle handle);

/* Classes, images and the names of threads. */
void loads_watch(MonoProfilerHandle handle);
