/* pebble SCRIPT [NUMBER...] calls the script's `main` with the numbers. */
#include "pebble.h"

#include <stdio.h>
#include <stdlib.h>

static int64_t parse_argument(const char *text)
{
    char *end;
    int64_t number = strtoll(text, &end, 10);
    if (end == text || *end)
        vm_fail("'%s' is not a number", text);
    return number;
}

static void name_thread(const char *script)
{
    char name[128];
    snprintf(name, sizeof name, "pebble running %s", script);
    jitsight_thread_set_name(name);
}

int main(int count, char **words)
{
    if (count < 2) {
        fputs("Usage: pebble SCRIPT [NUMBER...]\n", stderr);
        return 2;
    }
    struct vm *vm = calloc(1, sizeof *vm);
    if (!vm)
        vm_fail("out of memory");
    vm->path = words[1];
    name_thread(vm->path);
    builtins_add(vm);
    reader_load(vm);

    struct function *start = vm_find(vm, "main");
    if (!start)
        vm_fail("%s: there is no main", vm->path);
    if (start->parameter_count != count - 2)
        vm_fail("%s: main takes %d, not %d numbers", vm->path, start->parameter_count, count - 2);
    int64_t arguments[MOST_SLOTS];
    for (int at = 0; at < start->parameter_count; at++)
        arguments[at] = parse_argument(words[2 + at]);
    start->entry(start, arguments);
    vm_free(vm);
    return 0;
}
