#include "unwind/go_functions.h"

static const struct {
    const char *name;
    enum go_role role;
} known[GO_FUNCTION_COUNT] = {
    {"runtime.goexit.abi0", GO_ROOT},
    {"runtime.rt0_go.abi0", GO_ROOT},
    {"runtime.mstart.abi0", GO_ROOT},
    {"runtime.asmcgocall.abi0", GO_STACK_SWITCH},
    {"runtime.callCgoMmap.abi0", GO_STACK_SWITCH},
    {"runtime.callCgoMunmap.abi0", GO_STACK_SWITCH},
    {"runtime.callCgoSigaction.abi0", GO_STACK_SWITCH},
    {"runtime.cgocallback.abi0", GO_STACK_SWITCH},
    {"runtime.mcall", GO_STACK_SWITCH},
    {"runtime.morestack.abi0", GO_STACK_SWITCH},
    {"runtime.nanotime1.abi0", GO_STACK_SWITCH},
    {"runtime.sigfwd.abi0", GO_STACK_SWITCH},
    {"runtime.systemstack.abi0", GO_STACK_SWITCH},
    {"time.now", GO_STACK_SWITCH},
};

static void search(struct go_functions *functions, struct binary *binary)
{
    struct symbol section;
    functions->is_searched = true;
    if (!binary_find_section(binary, ".go.buildinfo", &section))
        return;
    struct symbol_search searches[GO_FUNCTION_COUNT];
    for (size_t i = 0; i < GO_FUNCTION_COUNT; i++)
        searches[i] = (struct symbol_search){.name = known[i].name};
    binary_find_symbols(binary, searches, GO_FUNCTION_COUNT);
    for (size_t i = 0; i < GO_FUNCTION_COUNT; i++) {
        if (searches[i].is_found)
            functions->bounds[i] = searches[i].symbol;
    }
}

enum go_role go_functions_role(struct go_functions *functions, struct binary *binary,
                               uint64_t address)
{
    if (!functions->is_searched)
        search(functions, binary);
    for (size_t i = 0; i < GO_FUNCTION_COUNT; i++) {
        if (address - functions->bounds[i].address < functions->bounds[i].size)
            return known[i].role;
    }
    return GO_PLAIN;
}
