/* V8's labels for code, which are the same from the hook, a perf map and a jitdump. */
#pragma once

#include "jit/code.h"

/* What `code->kind` holds. A frame of each kind is left in its own way. */
enum node_code {
    NODE_NOT_OURS,
    NODE_BYTECODE,
    NODE_TRAMPOLINE,      /* the builtin under every interpreted frame */
    NODE_TRAMPOLINE_COPY, /* one function's own, by --interpreted-frames-native-stack */
    NODE_RESUMER,         /* the builtins that go on with a frame that the deoptimiser has made */
    NODE_HANDLER,         /* runs one bytecode */
    NODE_BASELINE,
    NODE_BASELINE_PROLOGUE, /* the builtin that makes a baseline function's frame */
    NODE_DEOPTIMISER,       /* the builtins that replace an optimised frame */
    NODE_BUILTIN,
    NODE_REGEXP,
    NODE_COMPILED, /* all else that is made while the program runs */
};

/* Builtins belong to `binary_path`. False if the label is not V8's. */
bool node_label_read(struct code *code, const char *binary_path);

/* From V8's names for a function and its script. Either may be empty. */
struct source_function node_function_named(struct arena *arena, const char *name,
                                           const char *script);

/* For a builtin's name without its prefix: "InterpreterEntryTrampoline". */
enum node_code node_builtin_kind(const char *name);
