/* Why the common rules end a walk early, or doubt it. */
#pragma once

#include "unwind/problem.h"

extern const struct problem problem_bad_row;
extern const struct problem problem_no_rule;
extern const struct problem problem_bad_return;
extern const struct problem problem_go_switch;
extern const struct problem problem_red_zone;
extern const struct problem problem_too_deep;
extern const struct problem problem_no_stack;
extern const struct problem problem_copy_unanchored;
extern const struct problem problem_stack_changed;
extern const struct problem problem_stack_denied;
extern const struct problem problem_no_frame_pointer;
extern const struct problem problem_read_live;
extern const struct problem problem_frame_pointer_only;
