/* From the log's ways of writing classes and methods to those of our own recordings. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

/* The parts of "(wrapper KIND) Space.Outer`1/Inner<int>:Method<long> (int,System.Type)". */
struct method_spelling {
    char *mark;      /* "(wrapper KIND) ", or "" */
    char *owner;     /* "Space.Outer`1/Inner<int>" */
    char *name;      /* "Method" */
    char *signature; /* "(int, Type)"; "" for a generic instance, since each has its own */
    bool is_dynamic;
};

struct method_spelling method_spelling_read(const char *full_name);
void method_spelling_free(struct method_spelling *spelling);

/* "Space.Outer.Inner`1": the same for a class and all its generic instances, however written. */
ALLOCATES char *class_spelling_key(const char *name);

/* With a dot before each nested class. */
ALLOCATES char *class_spelling_dotted(const char *name);
