/*
 * Mono's frames on x86-64. A method's prologue builds its whole frame, with rbp or without, and
 * nothing moves it until the epilogue. So the prologue gives the rule for every part of the body,
 * also those that no direct jump leads to: cases of a switch, and handlers.
 */
#pragma once

#include "unwind/walk.h"

/* Declines whatever is neither named as Mono's nor in a precompiled image. */
enum step mono_step(struct walk *walk, const struct place *place);
