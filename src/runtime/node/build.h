/* What the binary that holds V8 says of itself. Addresses are the binary's own. */
#pragma once

#include "runtime/node/label.h"
#include "target/process.h"

#define NODE_SPECIAL_BUILTINS 9

struct node_build {
    struct binary *binary;

    /* Slots of an interpreted frame, from rbp; and a BytecodeArray's header. 0 if unknown. */
    int32_t bytecode_array_slot;
    int32_t bytecode_offset_slot;
    int32_t bytecode_header_size;
    unsigned small_integer_shift;

    /* From `.symtab`, on first use. A stripped binary has none, and the hook's list must do. */
    bool builtins_sought;
    struct symbol builtins;
    uint64_t first_handler;
    struct symbol special[NODE_SPECIAL_BUILTINS];
};

/* False if the binary holds no Node. It must outlive the build. */
bool node_build_read(struct binary *binary, struct node_build *build);

/* Of the V8 in this binary, whatever Node's release; 0 if it holds none. */
int node_build_v8_major(struct binary *binary);

/* Without them, an interpreted frame cannot be told from any other. */
bool node_build_knows_builtins(struct node_build *build);

/* NODE_NOT_OURS if the address is in no builtin, or the binary does not say. */
enum node_code node_build_builtin_at(struct node_build *build, uint64_t address);

/* "20.19.0", or V8's version if Node's cannot be found. */
void node_build_version(const struct node_build *build, char *text, size_t size);
