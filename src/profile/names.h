/*
 * The names under which functions are shown. A name stands alone where it can; where several
 * functions share it, each adds the least that tells it from the others. Functions that no sample
 * passes through do not lengthen the names of those that one does.
 */
#pragma once

#include "profile/profile.h"

void profile_name_functions(struct profile *profile);
