/*
 * Whether a method's code is the first that its domain made for it.
 *
 * Mono compiles a method twice if a class's constructor calls it meanwhile, or if two threads race.
 * It keeps only the first one's notes of statements, and leaves the other pointing at freed memory.
 * It does the same whenever it looks up precompiled code, and tells nobody. So that never counts as
 * the first, and nor does what is compiled for its assembly when precompiled code fails to load.
 */
#pragma once

#include <stdbool.h>

#include "agent.h"

void first_code_watch(MonoProfilerHandle handle);

/* The method has got code in this thread's domain, and Mono may be about to keep its notes. */
void first_code_claim(MonoMethod *method, const void *start);

/* Mono has found precompiled code for this method, and so may have for any of its assembly. */
void first_code_forgo(MonoMethod *method);

/* For finished code. False too if a rival came so soon that their order is unknown. */
bool first_code_is(MonoMethod *method, MonoDomain *domain, const void *start);
