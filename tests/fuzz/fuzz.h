/* What the fuzzers share. Each NAME_fuzz.c is one program; scripts/fuzz runs them. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "jit/code.h"

/* libFuzzer chose the name. NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Opens the bytes as a reading command would, and writes some output. False if they are refused. */
bool fuzz_read_file(const void *bytes, size_t size);

/* The same for a recording with one chunk, of which this is the body before compression. */
bool fuzz_read_records(const void *bytes, size_t size);

/* For what must hold whatever the input is. */
#define FUZZ_CHECK(condition) ((condition) ? (void)0 : abort())

/* Reads all of a text, which may be NULL, for the sanitizer to judge. */
void fuzz_use_text(const char *text);
void fuzz_use_function(const struct source_function *function);

/* A code_sink's `take` that keeps nothing. */
void fuzz_take_code(void *context, const struct code_event *event);

/*
 * Takes `changes` as a list of changes to a sound memory, which stands at `address`. They fall near
 * its words that are not zero, and many make pointers, so few are wasted.
 */
void fuzz_damage(uint8_t *memory, size_t size, uint64_t address, struct cursor changes);
