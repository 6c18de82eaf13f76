/* method_describe, for a caller that wants the method's lines too. */
#pragma once

#include "symbols.h"

struct source_points method_describe_with_points(MonoMethod *method,
                                                 struct method_description *description);
