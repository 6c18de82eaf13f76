/*
 * CoreCLR's names for code, in the terms of C#:
 *
 *   instance void [Shop] Shop.Box`1[System.Int32]::Put(int32,string)[OptimizedTier1]
 *
 * is `Shop.Box<int>.Put`, with the signature `(int, string)`, in the module `Shop`.
 */
#pragma once

#include "jit/code.h"

/* For `code->kind`; unlike any other runtime's, since one process may have several. */
enum dotnet_kind {
    DOTNET_METHOD = 0x434c5200,
    DOTNET_COLD_PART, /* of a method: it has no prologue of its own */
    DOTNET_STUB,
};

/* False, and nothing changes, if the label is not CoreCLR's. */
bool dotnet_read_label(struct code *code);
