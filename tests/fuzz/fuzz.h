/* What the fuzzers share. Each NAME_fuzz.c is one program; scripts/fuzz runs them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* libFuzzer chose the name. NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Opens the bytes as a reading command would a file, and writes every kind of output from it. */
void fuzz_read_file(const void *bytes, size_t size);
