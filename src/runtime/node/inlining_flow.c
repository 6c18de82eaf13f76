#include "runtime/node/inlining_flow.h"

#include <string.h>

#include "base/map.h"
#include "runtime/node/inlining_landmarks.h"

static const struct inlining_site unknown = {0};

struct flow {
    const struct inlining_facts *facts;
    struct inlining_sites *sites;
    uint32_t slow_start;  /* from here on, a position says nothing of what follows a jump */
    struct map entrances; /* by a jump's target, where the jumps to it stand: see `pack` */
    uint32_t reached;     /* the sites are final below this offset */
    size_t positions_passed;
    bool runs_on; /* the instruction before that offset may lead to it */
};

/* Never 0. */
static uint64_t pack(struct inlining_site site)
{
    return map_pair(site.inlined + 1, site.line);
}

static struct inlining_site unpack(uint64_t packed)
{
    return (struct inlining_site){0, (packed >> 32) - 1, (uint32_t)packed};
}

/* A block of the body with no position may have the last one again, or be its jump's slow path. */
static void enter(struct flow *flow, struct inlining_site source)
{
    if (flow->runs_on || flow->reached < flow->slow_start)
        source = inlining_site_shared(flow->facts, source, vector_last(&flow->sites->list));
    inlining_sites_add(flow->sites, flow->reached, source);
    flow->runs_on = true;
}

static bool take_position(struct flow *flow)
{
    const struct inlining_sites *positions = &flow->facts->positions;
    size_t first = flow->positions_passed;
    while (flow->positions_passed < positions->list.count &&
           positions->list.items[flow->positions_passed].offset <= flow->reached)
        inlining_sites_add(flow->sites, flow->reached,
                           positions->list.items[flow->positions_passed++]);
    return flow->positions_passed > first;
}

static void advance(struct flow *flow, uint32_t end)
{
    for (; flow->reached < end; flow->reached++) {
        if (take_position(flow)) {
            flow->runs_on = true;
        } else if (!flow->runs_on || flow->reached >= flow->slow_start) {
            uint64_t entrance = map_get(&flow->entrances, flow->reached);
            if (entrance)
                enter(flow, unpack(entrance));
        }
    }
}

static void note_entrance(struct flow *flow, const struct jump *jump)
{
    struct inlining_site site = *inlining_sites_at(flow->sites, jump->start);
    uint64_t earlier = map_get(&flow->entrances, jump->target);
    map_put(&flow->entrances, jump->target,
            pack(earlier ? inlining_site_shared(flow->facts, site, unpack(earlier)) : site));
}

static void follow(struct flow *flow, const struct jumps *jumps)
{
    uint32_t start = flow->reached;
    vector_each (jump, &jumps->list) {
        advance(flow, jump->end);
        if (jump->target >= flow->reached && jump->target < flow->facts->exits_start)
            note_entrance(flow, jump);
        if (jump->kind == JUMP_SOMETIMES || jump->end <= start)
            continue;
        flow->runs_on = false;
        if (jump->end >= flow->slow_start)
            inlining_sites_add(flow->sites, jump->end, unknown);
    }
    advance(flow, flow->facts->exits_start);
}

/* Each position starts an instruction, so data among them misleads no further than the next. */
static void find_jumps(struct jumps *jumps, const struct inlining_facts *facts,
                       const uint8_t *bytes)
{
    uint32_t start = 0;
    vector_each (position, &facts->positions.list) {
        inlining_jumps_find(jumps, bytes, (struct code_span){start, position->offset});
        start = position->offset;
    }
    inlining_jumps_find(jumps, bytes, (struct code_span){start, facts->exits_start});
}

/*
 * When V8 gives code up, it changes each return address into it to that call's exit. So the byte
 * before an exit stands for the call.
 */
static void place_exits(struct inlining_sites *sites, const struct inlining_facts *facts,
                        const uint8_t *bytes)
{
    inlining_sites_add(sites, facts->exits_start, unknown);
    for (size_t index = facts->check_exit_count; index < facts->exits.list.count; index++) {
        struct inlining_site exit = facts->exits.list.items[index];
        if (memcmp(bytes + exit.offset, INLINING_EXIT_START, strlen(INLINING_EXIT_START)) != 0)
            return;
        inlining_sites_add(sites, exit.offset - 1, exit);
        inlining_sites_add(sites, exit.offset + 1, unknown);
    }
}

void inlining_flow_place(struct inlining_sites *sites, const struct inlining_facts *facts,
                         const uint8_t *bytes)
{
    CLEANUP(inlining_jumps_free) struct jumps jumps = {0};
    struct flow flow = {.facts = facts, .sites = sites};
    find_jumps(&jumps, facts, bytes);
    inlining_sites_add(sites, 0, unknown);
    if (facts->positions.list.count)
        flow.slow_start = vector_last(&facts->positions.list).offset + 1;
    else
        flow.reached = flow.slow_start = inlining_landmarks_place(sites, facts, &jumps);
    follow(&flow, &jumps);
    place_exits(sites, facts, bytes);
    map_free(&flow.entrances);
}
