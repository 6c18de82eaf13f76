/* Opening the libraries that fixtures/build.sh makes, and asking about them. */
#pragma once

#include "testing.h"

#include "base/buffer.h"
#include "binary/names.h"

#define FIXTURES BUILD_DIR "/binary-fixtures/"
#define FIXTURE_SOURCES SOURCE_DIR "/tests/unit/binary/fixtures/"

/* A test that runs on one file, whose path is its state. */
#define ON_FILE(test, path)                    \
    {                                          \
#test " " path, test, NULL, NULL, path \
    }
#define ON_FIXTURE(test, name)                                \
    {                                                         \
#test " " name, test, NULL, NULL, FIXTURES name ".so" \
    }

/* Both skip the test if there is no such file. */
struct binary *open_binary(const char *path);
struct buffer read_whole(const char *path);

struct symbol symbol_of(struct binary *binary, const char *name);

/* The physical function's name, or "". */
const char *name_at(struct names *names, uint64_t address);

/* A folder for one test, which is its state. */
int scratch_set_up(void **state);
int scratch_tear_down(void **state);

/* Writes a file below the folder, making the folders between. */
void scratch_write(const char *folder, const char *name, const struct buffer *contents);
void scratch_copy(const char *folder, const char *name, const char *source);
