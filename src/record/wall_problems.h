/* Why a sample of wall-clock time has no stack, or has that of another moment. */
#pragma once

#include "sampler/sampler.h"
#include "unwind/problem.h"

const struct problem *wall_problem_missing(const struct raw_sample *sample);
const struct problem *wall_problem_borrowed(const struct raw_sample *sample);
