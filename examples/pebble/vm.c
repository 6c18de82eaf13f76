/* The table of functions. */
#include "pebble.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void vm_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("pebble: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(1);
}

struct function *vm_add(struct vm *vm, const char *name, entry_point *entry)
{
    if (vm->function_count == MOST_FUNCTIONS)
        vm_fail("%s: too many functions", vm->path);
    struct function *function = &vm->functions[vm->function_count++];
    function->vm = vm;
    function->entry = entry;
    snprintf(function->name, sizeof function->name, "%s", name);
    return function;
}

struct function *vm_find(struct vm *vm, const char *name)
{
    for (int at = 0; at < vm->function_count; at++) {
        if (strcmp(vm->functions[at].name, name) == 0)
            return &vm->functions[at];
    }
    return NULL;
}

void vm_free(struct vm *vm)
{
    for (int at = 0; at < vm->function_count; at++) {
        struct function *function = &vm->functions[at];
        if (function->code)
            compiler_discard(function);
        if (function->interpreted_name)
            jitsight_name_free(function->interpreted_name);
    }
    free(vm);
}
