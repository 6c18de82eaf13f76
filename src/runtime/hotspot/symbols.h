/* The JVM's Symbols: the names of its classes, methods, fields and files. */
#pragma once

#include "base/buffer.h"
#include "runtime/hotspot/jvm.h"

/* Appends the text and a zero byte; only the zero if it is empty or unreadable, and then false. */
bool symbol_append(struct jvm *jvm, uint64_t symbol, struct buffer *texts);
