/* What a loaded class says of itself. `class` is the address of the JVM's Klass. */
#pragma once

#include "base/buffer.h"
#include "runtime/hotspot/jvm.h"

/* `name` is in the JVM's form: "java/lang/String", "[B". */
bool class_is_named(struct jvm *jvm, uint64_t class, const char *name);

/* The class itself or a superclass; 0 if none has that name. */
uint64_t class_ancestor(struct jvm *jvm, uint64_t class, const char *name);

/* Where an object keeps a field that this very class declares; 0 if there is none. */
uint32_t class_field_offset(struct jvm *jvm, uint64_t class, const char *name);

/*
 * Appends the source map of a pool's class and a zero byte; only the zero if it has none. The JVM
 * drops the attribute, but since Kotlin 1.8 an annotation repeats it, which leaves it in the pool.
 */
void class_append_source_map(struct jvm *jvm, uint64_t pool, struct buffer *texts);
