#include "unwind/problems.h"

const struct problem problem_bad_row = {
    PROBLEM_TRUNCATED,
    "an unwind table led to no caller",
    "Hand-written assembly needs correct .cfi directives. The frame below [truncated] shows where.",
};

const struct problem problem_no_rule = {
    PROBLEM_TRUNCATED,
    "code has neither unwind data nor a frame pointer",
    "Build it with -fasynchronous-unwind-tables, or have its JIT keep frame pointers or write "
    "unwind data. The frame below [truncated] shows where.",
};

const struct problem problem_bad_return = {
    PROBLEM_TRUNCATED,
    "a frame's return address follows no call",
    "Code that switches stacks or plants return addresses needs unwind data that says so. The "
    "frame below [truncated] shows where.",
};

const struct problem problem_go_switch = {
    PROBLEM_TRUNCATED,
    "Go had switched stacks, to run C code or its own runtime, and the callers are on the other "
    "one",
    "None here. Go's own profiler (runtime/pprof) shows those callers.",
};

const struct problem problem_red_zone = {
    PROBLEM_TRUNCATED,
    "a function keeps the way to its caller below the stack pointer, where no stack is copied",
    "None: only its callers are missing. The frame below [truncated] shows where.",
};

const struct problem problem_too_deep = {
    PROBLEM_TRUNCATED,
    "the stack has more than 131072 frames",
    "None: the innermost frames are kept.",
};

const struct problem problem_no_stack = {
    PROBLEM_TRUNCATED,
    "the kernel copied no stack: the program was starting or ending, or its stack was growing",
    "None is needed unless this is a large share.",
};

const struct problem problem_copy_unanchored = {
    PROBLEM_TRUNCATED,
    "the innermost frame is larger than the stack copy, or holds a page that was never touched",
    "Raise --stack-size, or move very large local arrays off the stack.",
};

const struct problem problem_stack_changed = {
    PROBLEM_TRUNCATED,
    "the stack was deeper than its copy, and the rest changed too quickly to be read afterwards",
    "Raise --stack-size (up to 63K), or leave the recorder an idle processor.",
};

const struct problem problem_stack_denied = {
    PROBLEM_TRUNCATED,
    "the stack was deeper than its copy, and we may not read the process's memory",
    "Raise --stack-size (up to 63K); `jitsight doctor -p PID` names the setting that denies it.",
};

const struct problem problem_no_frame_pointer = {
    PROBLEM_TRUNCATED,
    "a frame of varying size, or behind a jump table, can be left only by rbp, which the kernel "
    "does not show for a blocked thread",
    "Build that code with -fomit-frame-pointer and without alloca. The frame below [truncated] "
    "shows where.",
};

const struct problem problem_read_live = {
    PROBLEM_ESTIMATED,
    "the stack was deeper than its copy; the outer frames were read from the running process just "
    "after the sample, which is likely right but unproven",
    "Raise --stack-size (up to 63K) to need this less often.",
};

const struct problem problem_frame_pointer_only = {
    PROBLEM_ESTIMATED,
    "code with no unwind data was left by its frame pointer, which skips a caller if it had none",
    "Give that code unwind data or symbols, or have its JIT announce it before it runs.",
};
