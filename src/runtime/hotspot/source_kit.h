/* The source of Java's own library, as a JDK has it. */
#pragma once

#include "base/source_kit.h"

extern const struct source_kit hotspot_source_kit;
