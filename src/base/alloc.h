/*
 * Allocation that cannot fail, and scope-bound clean-up. Sizes that come from outside are checked
 * against a limit before they get here, so running out of memory ends the process with a message.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))

/* `CLEANUP(buffer_free) struct buffer text = {0};` frees on every way out of the scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_FREE CLEANUP(free_pointer_at)
#define AUTO_CLOSE CLEANUP(close_descriptor_at)

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

ALLOCATES void *allocate(size_t size);
ALLOCATES void *allocate_zeroed(size_t count, size_t size);
ALLOCATES void *reallocate(void *old, size_t count, size_t size);
ALLOCATES void *bytes_copy(const void *bytes, size_t size);
ALLOCATES char *text_copy(const char *text);
/* At most `length` bytes, and a terminator. */
ALLOCATES char *text_copy_n(const char *text, size_t length);
ALLOCATES char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
ALLOCATES char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* Ends the program as the functions above do, for a library's own allocations. */
_Noreturn void out_of_memory(void);

void free_pointer_at(void *pointer_address);
/* Closes a descriptor that is not negative, sets it to -1, and keeps errno. */
void close_descriptor_at(int *descriptor);
