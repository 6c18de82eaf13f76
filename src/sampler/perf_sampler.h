/* Samples from perf events: the kernel copies registers and stack, and never stops a thread. */
#pragma once

#include "sampler/sampler.h"

struct error *perf_sampler_open(const struct sampler_options *options, struct sampler **sampler);
