/* The functions that are written in C. jitsight names and unwinds them unaided. */
#include "pebble.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BUILTIN(name)                                                            \
    static int64_t builtin_##name(__attribute__((unused)) struct function *self, \
                                  __attribute__((unused)) const int64_t *arguments)

enum {
    NUMBER_SIZE = 24
};

BUILTIN(print)
{
    printf("%" PRId64 "\n", arguments[0]);
    return fflush(stdout);
}

BUILTIN(read)
{
    char line[NUMBER_SIZE];
    return fgets(line, sizeof line, stdin) ? strtoll(line, NULL, 10) : 0;
}

/* In microseconds. */
BUILTIN(cpu_time)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* One step of a linear congruential generator. */
static uint64_t next_random(uint64_t state)
{
    return state * 6364136223846793005U + 1442695040888963407U;
}

/* random(n) is at least 0, and less than n. */
BUILTIN(random)
{
    self->vm->random = next_random(self->vm->random);
    return arguments[0] > 0 ? (int64_t)(self->vm->random >> 32) % arguments[0] : 0;
}

/* checksum(n) is the sum of the first n random numbers: work for native code. */
BUILTIN(checksum)
{
    uint64_t state = 0, sum = 0;
    for (int64_t count = 0; count < arguments[0]; count++) {
        state = next_random(state);
        sum += state;
    }
    return (int64_t)sum;
}

/* try(f, x) calls f(x). It gives 1 if that ended in throw(), and otherwise 0. */
BUILTIN(try)
{
    struct vm *vm = self->vm;
    if (arguments[0] < 0 || arguments[0] >= vm->function_count ||
        vm->functions[arguments[0]].parameter_count != 1)
        vm_fail("try needs a function of one parameter");
    struct handler handler = {.outer = vm->handler};
    vm->handler = &handler;

    /* longjmp pops no labels. This one, which has no name, marks how far to drop them. */
    JITSIGHT_LABEL(anchor, 0);
    if (setjmp(handler.landing)) {
        jitsight_label_unwind(&anchor);
        vm->handler = handler.outer;
        return 1;
    }
    struct function *callee = &vm->functions[arguments[0]];
    callee->entry(callee, &arguments[1]);
    vm->handler = handler.outer;
    return 0;
}

BUILTIN(throw)
{
    if (!self->vm->handler)
        vm_fail("throw outside try");
    jitsight_mark(&(struct jitsight_marker){
        .size = sizeof(struct jitsight_marker),
        .name = "throw",
        .flags = JITSIGHT_MARKER_STACK,
    });
    longjmp(self->vm->handler->landing, 1);
}

/* tenant(n) says for whom the script works from now on; 0 is nobody. */
BUILTIN(tenant)
{
    char value[NUMBER_SIZE];
    snprintf(value, sizeof value, "%" PRId64, arguments[0]);
    return jitsight_tag_set("tenant", arguments[0] ? value : NULL);
}

/* A script runs on, whatever becomes of its profile. */
static int64_t warn_of(const struct function *builtin, int error)
{
    if (error)
        fprintf(stderr, "pebble: %s: %s\n", builtin->name, strerror(error));
    return error;
}

BUILTIN(profile_start)
{
    return warn_of(self, jitsight_start(NULL));
}

BUILTIN(profile_stop)
{
    return warn_of(self, jitsight_stop());
}

BUILTIN(profile_clear)
{
    return warn_of(self, jitsight_clear());
}

BUILTIN(profile_save)
{
    return warn_of(self, jitsight_save("region.jitsight"));
}

void builtins_add(struct vm *vm)
{
    vm_add(vm, "print", builtin_print)->parameter_count = 1;
    vm_add(vm, "read", builtin_read);
    vm_add(vm, "cpu_time", builtin_cpu_time);
    vm_add(vm, "random", builtin_random)->parameter_count = 1;
    vm_add(vm, "checksum", builtin_checksum)->parameter_count = 1;
    vm_add(vm, "try", builtin_try)->parameter_count = 2;
    vm_add(vm, "throw", builtin_throw);
    vm_add(vm, "tenant", builtin_tenant)->parameter_count = 1;
    vm_add(vm, "profile_start", builtin_profile_start);
    vm_add(vm, "profile_stop", builtin_profile_stop);
    vm_add(vm, "profile_clear", builtin_profile_clear);
    vm_add(vm, "profile_save", builtin_profile_save);
}
