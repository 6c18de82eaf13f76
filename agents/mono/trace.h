/*
 * What --trace and the recorder's wishes ask of Mono. The program's threads add up what they do,
 * and one thread of ours, which Mono does not know and so never waits for, sends it on.
 */
#pragma once

/* Once, from the module's entry point: Mono takes some requests only before it starts. */
void trace_start(void);
