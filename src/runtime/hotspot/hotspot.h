/*
 * HotSpot, the JVM of OpenJDK. Nothing is loaded into it: its code cache, methods and frames are
 * read from outside, by the description of itself that it exports.
 */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime hotspot_runtime;
