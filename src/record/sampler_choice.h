/* What the VMs that a recording is about would like of its sampler. */
#pragma once

#include "record/recorder.h"
#include "record/targets.h"

/* How much stack a sample should copy. */
uint32_t sampler_choice_stack_size(const struct record_options *options,
                                   const struct targets *targets);

/* Whether a launch should count on captures (target/capture.h), and so on the suspend sampler. */
bool sampler_choice_for_launch(const struct record_options *options);

/* Whether any of the processes has a VM whose frames only captures would show. */
bool sampler_choice_for_attach(const struct targets *targets);

/* Whether any runtime's `drops_unwritten` says so. */
bool sampler_choice_drops_unwritten(pid_t pid, int descriptor);
