#include "runtime/runtime.h"

const struct runtime *const runtimes[] = {
    NULL,
};
