/*
 * Samples without perf events: a thread of ours stops each running thread with ptrace, copies its
 * registers and stack, and lets it go. The recorder unwinds afterwards.
 *
 * We attach for each sample and detach again. Staying attached would show every fork and exec, and
 * save about 9 of the 33 microseconds that a stop costs us. But every signal would wait for us,
 * which on a busy machine makes it 80 times slower, and some VMs take thousands; ignored signals
 * would break waits; set-user-ID programs would run without their rights; and no debugger, crash
 * reporter or leak checker could attach. So the news comes from /proc instead, and a process
 * that lives for less than a tick or two may be missed.
 */
#pragma once

#include "sampler/sampler.h"

/*
 * `denial` is why perf events are not used, for the caveat; or NULL. Call it before any other
 * thread starts. From then on SIGCHLD does not tell of stops, and waiting for a child may show a
 * stop of ours, which must be left uncollected.
 */
struct error *suspend_sampler_open(const struct sampler_options *options,
                                   const struct error *denial, struct sampler **sampler);

/* Whether it could sample a child that is yet to be started, and so often. */
bool suspend_sampler_suits_child(uint64_t interval);
