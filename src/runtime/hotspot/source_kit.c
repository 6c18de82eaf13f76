#include "runtime/hotspot/source_kit.h"

/* JDK 8 has it at its top, above the libraries of jre/lib/amd64. Later ones have it in lib. */
const struct source_kit hotspot_source_kit = {
    .archive = "src.zip", .depth = 4, .landmark = "java/lang/Object.java"};
