#include "base/alloc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void out_of_memory(void)
{
    fputs("jitsight: out of memory. Raise the memory limit, or close other programs.\n", stderr);
    _exit(1);
}

static void *or_exit(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *allocate(size_t size)
{
    return or_exit(malloc(MAX(size, 1)));
}

void *allocate_zeroed(size_t count, size_t size)
{
    return or_exit(calloc(MAX(count, 1), MAX(size, 1)));
}

void *reallocate(void *old, size_t count, size_t size)
{
    return or_exit(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *bytes_copy(const void *bytes, size_t size)
{
    void *copy = allocate(size);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}

char *text_copy(const char *text)
{
    return or_exit(strdup(text));
}

char *text_copy_n(const char *text, size_t length)
{
    return or_exit(strndup(text, length));
}

char *text_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void free_pointer_at(void *pointer_address)
{
    free(*(void **)pointer_address);
}

void close_descriptor_at(int *descriptor)
{
    int saved = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = saved;
}
