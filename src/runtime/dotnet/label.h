/*
 * CoreCLR's names for code, in the terms of C#:
 *
 *   instance void [Shop] Shop.Box`1[System.Int32]::Put(int32,string)[OptimizedTier1]
 *
 * is `Shop.Box<int>.Put`, with the signature `(int, string)`, in the module `Shop`.
 */
#pragma once

#include "jit/code.h"
#include "runtime/dotnet/csharp.h"

/* For `code->kind`; unlike any other runtime's, since one process may have several. */
enum dotnet_kind {
    DOTNET_METHOD = 0x434c5200,
    DOTNET_COLD_PART, /* of a method: it has no prologue of its own */
    DOTNET_STUB,
};

#define JIT_MEMORY_PATH "/memfd:doublemapper"
#define PRECOMPILED_SUFFIX "[PreJIT]"
#define COLD_PART_SUFFIX "[PreJit-cold]"

/* False, and nothing changes, if the label is not CoreCLR's. */
bool dotnet_read_label(struct code *code);

/* The same names, for a method and a tier as the runtime's events give them. */
void dotnet_add_method_name(struct buffer *out, struct label_part type, struct label_part method);
const char *dotnet_compiler_name(unsigned tier_number);
const char *dotnet_tier_suffix(unsigned tier_number);
