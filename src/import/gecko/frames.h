/* One thread's table of frames: native addresses, labels and script functions. */
#pragma once

#include "import/gecko/reading.h"

struct gecko_frames;

struct gecko_frames *gecko_frames_new(struct gecko_reading *reading,
                                      const struct gecko_thread *thread);

size_t gecko_frames_count(const struct gecko_frames *frames);

/* A caller's address is that of its return, which may belong to the next line or function. */
uint32_t gecko_frames_locate(struct gecko_frames *frames, size_t row, bool is_caller);

/* "" if it has none, and so is of its caller's. */
const char *gecko_frames_category(const struct gecko_frames *frames, size_t row);

/* Firefox starts every stack with such a frame. */
bool gecko_frames_is_root(const struct gecko_frames *frames, size_t row);

/* Whether the frame is only the address at which the JIT code of its caller, `script`, ran. */
bool gecko_frames_is_code_of(const struct gecko_frames *frames, size_t row, size_t script);

void gecko_frames_free(struct gecko_frames *frames);
