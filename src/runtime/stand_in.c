#include "runtime/stand_in.h"

#include <string.h>

struct code *stand_in_new(const char *name, const char *module, enum tier tier)
{
    struct code *code = code_new(0, 1, name, strlen(name));
    code->function.module = module;
    code->function.flags = tier == TIER_INTERPRETER ? FUNCTION_MANAGED : 0;
    code->tier = tier;
    code->flags = 0;
    code->bytes_sought = true;
    return code;
}

void stand_in_add(struct walk *walk, struct code *stand_in, uint64_t address)
{
    walk_add(walk, &(struct place){.address = address, .code = stand_in});
}

struct code *stand_in_new_unknown(const char *name, const char *module, enum tier tier)
{
    struct code *code = stand_in_new(name, module, tier);
    code->function.flags = FUNCTION_UNKNOWN;
    return code;
}

void stand_in_add_for(struct walk *walk, struct code *stand_in, uint64_t address,
                      const struct problem *problem)
{
    stand_in_add(walk, stand_in, address);
    vector_last(&walk->frames).problem = problem;
}
