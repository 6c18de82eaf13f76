/*
 * Wall-clock time: a layer over a sampler of CPU time, which adds samples for the time that each
 * thread spends blocked or waiting for a processor.
 */
#pragma once

#include "sampler/sampler.h"

struct error *wall_sampler_open(const struct sampler_options *options, struct sampler **sampler);
