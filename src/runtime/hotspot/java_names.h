/* A method's name as its programmer wrote it, and the same from run to run. */
#pragma once

#include "base/buffer.h"
#include "jit/code.h"

/* As the JVM has them: in modified UTF-8, and untrusted. */
struct java_method {
    const char *class_name;  /* "java/util/HashMap" */
    const char *name;        /* "get" */
    const char *descriptor;  /* "(Ljava/lang/Object;)Ljava/lang/Object;" */
    const char *source_file; /* "HashMap.java", or "" */
    uint32_t first_line;     /* or 0 */
};

/*
 * Gives the name `java.util.HashMap.get`, the signature `(Object)`, the module `java.util` and the
 * file `java/util/HashMap.java`. The strings go into the arena.
 *
 * A signature says more where the first line cannot keep overloads apart. Without lines it is
 * `(java.lang.Object): int`. In other languages than Java it is `(Object): int`, since their
 * compilers put a bridge method on the line of its target.
 */
struct source_function java_name_method(const struct java_method *method, struct arena *arena);

/* Adds `java.lang.String[]` for `[Ljava/lang/String;`. Classes are named as for their methods. */
void java_name_type(const char *descriptor, struct buffer *name);
