/* What is always watched. Each sets its callbacks on the handle, and says what it covers. */
#pragma once

#include "agent.h"

/* Methods, trampolines and the end of their memory. */
void code_watch(MonoProfilerHandle handle);

/* jit_begin and jit_done, which tell of precompiled methods too. */
void compilations_watch(MonoProfilerHandle handle);

/* This thread has just had code written for a method, so that one is not precompiled. */
void compilations_note_code(const void *start);

/* Describes a method's code to the recorder. */
void code_announce(MonoJitInfo *code, bool is_precompiled);

void collections_watch(MonoProfilerHandle handle);

/* Classes, images and the names of threads. */
void loads_watch(MonoProfilerHandle handle);
