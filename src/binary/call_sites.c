#include "binary/call_sites.h"

#include <dwarf.h>
#include <string.h>

#include "binary/branch.h"

#define DEPTH_LIMIT 256
#define JUMPS_FOLLOWED_LIMIT 64

struct site {
    uint64_t address; /* of its end; or of its start, as clang gives it for a jump */
    const char *name; /* of its target; NULL if that is not known before it runs */
    bool is_start;
};

struct function {
    const char *name;
    const void *origin; /* the same for all its clones and parts */
    bool lists_all_jumps;
    VECTOR(struct site) jumps;
    struct map calls;  /* from the end of each direct one to the name of its target */
    Dwarf_Off reached; /* by the walk */
};

/* DWARF 5 took its attributes from GNU's extension of version 4, and renumbered them. */
static Dwarf_Attribute *either(Dwarf_Die *entry, unsigned standard, unsigned gnu,
                               Dwarf_Attribute *attribute)
{
    return dwarf_attr(entry, dwarf_hasattr(entry, standard) ? standard : gnu, attribute);
}

static void add_site(struct function *function, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    struct site site = {0};
    if (dwarf_formref_die(either(entry, DW_AT_call_origin, DW_AT_abstract_origin, &attribute),
                          &target))
        site.name = dwarf_diename(&target);
    if (dwarf_formaddr(either(entry, DW_AT_call_return_pc, DW_AT_low_pc, &attribute),
                       &site.address))
        site.is_start =
            dwarf_formaddr(dwarf_attr(entry, DW_AT_call_pc, &attribute), &site.address) == 0;
    if (either(entry, DW_AT_call_tail_call, DW_AT_GNU_tail_call, &attribute))
        vector_push(&function->jumps, site);
    else if (site.name && !site.is_start)
        map_put(&function->calls, site.address, (uintptr_t)site.name);
}

static void add_sites(struct function *function, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die entry;
    int status = depth < DEPTH_LIMIT ? dwarf_child(scope, &entry) : -1;
    /* Offsets must rise: a damaged sibling link could lead back. */
    while (status == 0 && dwarf_dieoffset(&entry) > function->reached) {
        function->reached = dwarf_dieoffset(&entry);
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_site(function, &entry);
        else if (tag != DW_TAG_subprogram)
            add_sites(function, &entry, depth + 1);
        status = dwarf_siblingof(&entry, &entry);
    }
    function->lists_all_jumps &= status == 1;
}

/* NULL if DWARF has none there. */
static const struct function *function_at(struct call_sites *sites, uint64_t address)
{
    Dwarf_Die root;
    Dwarf_Die entry;
    if (!address || !dwarf_index_unit(sites->index, address, &root) ||
        !dwarf_index_calls(sites->index, &root, address, 1, &entry))
        return NULL;
    struct function *function = map_get_pointer(&sites->functions, (uintptr_t)entry.addr);
    if (function)
        return function;
    Dwarf_Attribute attribute;
    function = allocate(sizeof *function);
    *function = (struct function){
        .name = dwarf_diename(&entry),
        .origin = dwarf_origin_of(entry).addr,
        .lists_all_jumps =
            either(&entry, DW_AT_call_all_calls, DW_AT_GNU_all_call_sites, &attribute) ||
            either(&entry, DW_AT_call_all_tail_calls, DW_AT_GNU_all_tail_call_sites, &attribute)};
    add_sites(function, &entry, 0);
    map_put_pointer(&sites->functions, (uintptr_t)entry.addr, function);
    return function;
}

static bool is_named(const struct function *function, const char *name)
{
    return function && function->name && name && strcmp(function->name, name) == 0;
}

struct step {
    const struct function *from;
    uint64_t jump; /* its last byte */
};

/* For all the ways by which jumps lead to one function. */
struct search {
    struct call_sites *sites;
    const struct binary *binary;
    const struct function *goal;
    struct step path[TAIL_CHAIN_LIMIT];
    size_t jumps_followed;
    size_t ways;
    bool is_open; /* some jump could not be followed, so there may be more */
    struct tail_chain way;
};

/* NULL for an indirect jump, or one that leaves the binary. */
static const struct function *follow(struct search *search, const struct site *jump, uint64_t *end)
{
    static const uint8_t sizes[] = BRANCH_SIZES;
    for (size_t i = 0; jump->name && i < (jump->is_start ? COUNT_OF(sizes) : 1); i++) {
        uint64_t targets[BRANCH_READINGS];
        *end = jump->address + (jump->is_start ? sizes[i] : 0);
        branch_jump_targets(search->binary, *end, targets);
        for (size_t reading = 0; reading < BRANCH_READINGS; reading++) {
            const struct function *target = function_at(search->sites, targets[reading]);
            if (is_named(target, jump->name))
                return target;
        }
    }
    return NULL;
}

static void note_way(struct search *search, size_t length)
{
    search->ways++;
    search->way = (struct tail_chain){.is_whole = true};
    for (size_t i = 0; i < length; i++) {
        const struct function *next = i + 1 < length ? search->path[i + 1].from : search->goal;
        /* A jump to a part that the compiler split off is no call. */
        if (search->path[i].from->origin != next->origin)
            search->way.addresses[search->way.count++] = search->path[i].jump;
    }
}

static void explore(struct search *search, const struct function *from, size_t depth)
{
    search->is_open |= !from->lists_all_jumps;
    for (size_t i = 0; i < from->jumps.count && !search->is_open; i++) {
        uint64_t end = 0;
        bool may_go_on =
            depth < TAIL_CHAIN_LIMIT && search->jumps_followed++ < JUMPS_FOLLOWED_LIMIT;
        const struct function *to = may_go_on ? follow(search, &from->jumps.items[i], &end) : NULL;
        if (!to) {
            search->is_open = true;
            return;
        }
        search->path[depth] = (struct step){from, end - 1};
        if (to == search->goal)
            note_way(search, depth + 1);
        else
            explore(search, to, depth + 1);
    }
}

void call_sites_find_chain(struct call_sites *sites, const struct binary *binary, uint64_t call,
                           uint64_t callee, struct tail_chain *chain)
{
    uint64_t target = branch_call_target(binary, call + 1);
    const struct function *entered = target == callee ? NULL : function_at(sites, target);
    if (!entered || !entered->jumps.count)
        return;
    const struct function *caller = function_at(sites, call);
    struct search search = {.sites = sites, .binary = binary, .goal = function_at(sites, callee)};
    if (entered == search.goal || !caller ||
        !is_named(entered, map_get_pointer(&caller->calls, call + 1)))
        return;
    explore(&search, entered, 0);
    bool is_own_part = search.goal && search.goal->origin == entered->origin;
    if (search.ways == 1 && !search.is_open)
        *chain = search.way;
    else if ((search.ways || search.is_open) && !is_own_part)
        *chain = (struct tail_chain){.addresses = {target}, .count = 1};
}

void call_sites_free(struct call_sites *sites)
{
    map_each (entry, &sites->functions) {
        struct function *function = entry->pointer;
        vector_free(&function->jumps);
        map_free(&function->calls);
        free(function);
    }
    map_free(&sites->functions);
}
