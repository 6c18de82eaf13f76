#include "runtime/node/frames.h"

#include <string.h>

#include "runtime/node/way_out.h"

#define WORD_SIZE 8
#define OBJECT_TAG 1
#define BUILTIN_ALIGNMENT 32
/* Below the saved rbp: the context, which is tagged, or else a number that tells the frame's type.
 */
#define CONTEXT_SLOT (-8)
#define BYTECODE_ARRAY_REGISTER X86_R12
#define BYTECODE_OFFSET_REGISTER X86_R9
/* Baseline code starts with two moves and the call that makes its frame. */
#define BASELINE_PROLOGUE_MOST 28

#define RARE_FIX "None is needed while this is rare."

static const struct problem deoptimising = {PROBLEM_TRUNCATED,
                                            "V8 was replacing an optimised frame", RARE_FIX};
static const struct problem rearranging = {PROBLEM_TRUNCATED,
                                           "V8 was rearranging the top of its stack", RARE_FIX};

static bool is_in_build(const struct node_frames *frames, const struct place *place)
{
    return place->mapping && place->mapping->image->binary == frames->build.binary;
}

void node_frames_see_builtin(struct node_frames *frames, uint64_t address)
{
    struct place place = process_locate(frames->process, address);
    if (is_in_build(frames, &place))
        frames->bias = place.mapping->bias;
}

/* V8 may map its builtins again, near each isolate's compiled code, and lists only one copy. */
static void take_listed_code(const struct node_frames *frames, struct place *place)
{
    struct place listed =
        process_locate(frames->process, place->address - place->mapping->bias + frames->bias);
    place->code = listed.code;
    place->offset = listed.offset;
}

/* The binary's word counts first, so that a builtin has one name before and after the hook loads.
 */
static enum node_code identify(struct node_frames *frames, struct place *place)
{
    if (is_in_build(frames, place)) {
        enum node_code kind =
            node_build_builtin_at(&frames->build, place->address - place->mapping->bias);
        if (kind != NODE_NOT_OURS) {
            place->code = NULL;
            return kind;
        }
        if (!place->code)
            take_listed_code(frames, place);
    }
    return place->code ? place->code->kind : NODE_NOT_OURS;
}

static bool is_anonymous(const struct place *place)
{
    return !place->code && place->mapping && !place->mapping->image->binary;
}

/* Fills in code that nobody announced. Returns why it could not, if the address may be V8's. */
static const struct problem *find_in_heap(struct node_frames *frames, struct walk *walk,
                                          struct place *place)
{
    if (!frames->finder.heap || !is_anonymous(place))
        return NULL;
    struct finding finding = finder_machine_code(&frames->finder, walk, place->address);
    place->code = finding.code;
    if (finding.code)
        place->offset = place->address - finding.code->address;
    return finding.problem;
}

/* The deoptimiser plants return addresses that are a builtin's first instruction. */
static struct place place_of_frame(const struct node_frames *frames, const struct walk *walk,
                                   const struct place *place)
{
    uint64_t pc = walk->registers.value[X86_PC];
    bool may_be_planted =
        !walk->interrupted && pc % BUILTIN_ALIGNMENT == 0 && is_in_build(frames, place);
    return may_be_planted ? process_locate(walk->process, pc) : *place;
}

static bool is_return_address(const struct walk *walk, uint64_t address)
{
    struct place place = process_locate(walk->process, address - 1);
    return place.mapping || (place.code && !(place.code->flags & CODE_BYTECODE));
}

static struct way_out builtin_way_out(struct node_frames *frames, uint64_t address)
{
    uint64_t known = map_get(&frames->ways_out, address);
    if (known)
        return (struct way_out){known >> 32, (uint32_t)known};
    struct way_out way = way_out_of_builtin(frames->build.binary, address);
    map_put(&frames->ways_out, address, map_pair(way.kind, way.where));
    return way;
}

/* Baseline code keeps only values on its stack, so a return address on top is its own. */
static struct way_out baseline_way_out(struct walk *walk, const struct place *place)
{
    uint64_t top = 0;
    bool unlinked = walk->interrupted && place->offset < BASELINE_PROLOGUE_MOST &&
                    walk_read(walk, walk->registers.value[X86_SP], &top) &&
                    is_return_address(walk, top);
    return (struct way_out){.kind = unlinked ? WAY_OUT_STACK : WAY_OUT_LINKED};
}

static struct way_out find_way_out(struct node_frames *frames, struct walk *walk,
                                   const struct place *place, enum node_code kind)
{
    if (kind == NODE_RESUMER)
        return (struct way_out){.kind = WAY_OUT_LINKED};
    if (kind == NODE_BASELINE)
        return baseline_way_out(walk, place);
    if (is_in_build(frames, place))
        return builtin_way_out(frames, walk->registers.value[X86_PC] - place->mapping->bias);
    if (!walk->interrupted || !place->code)
        return (struct way_out){.kind = WAY_OUT_LINKED};
    if (!place->code->bytes)
        process_fetch_code(walk->process, place->code, place->address - place->offset);
    if (!place->code->bytes)
        return (struct way_out){.kind = WAY_OUT_UNKNOWN};
    return way_out_of_compiled(place->code, place->offset);
}

static enum step leave(struct walk *walk, struct way_out way)
{
    struct registers *registers = &walk->registers;
    uint64_t sp = registers->value[X86_SP];
    uint64_t bp = registers->value[X86_BP];
    if (way.kind == WAY_OUT_LINKED)
        return walk_leave_by_frame_pointer(walk);
    if (way.kind == WAY_OUT_STACK) {
        uint64_t pc = 0;
        if (walk_read(walk, sp + way.where, &pc) && !is_return_address(walk, pc))
            return walk_fail(walk, &rearranging);
        return walk_return(walk, sp + way.where, bp);
    }
    if (way.kind != WAY_OUT_REGISTER || !registers_has(registers, way.where) ||
        !is_return_address(walk, registers->value[way.where]))
        return walk_fail(walk, &rearranging);
    registers->value[X86_PC] = registers->value[way.where];
    registers->known = 1U << X86_PC | 1U << X86_SP | 1U << X86_BP;
    walk->interrupted = false;
    return STEP_DONE;
}

static bool can_read_bytecode_slots(const struct node_build *build)
{
    return build->bytecode_array_slot && build->bytecode_header_size;
}

/* False unless the frame at rbp is an interpreted one, and is filled in. */
static bool read_bytecode_slots(const struct node_build *build, struct walk *walk, uint64_t *array,
                                uint64_t *offset)
{
    uint64_t bp = walk->registers.value[X86_BP];
    uint64_t context = 0;
    if (!can_read_bytecode_slots(build) ||
        bp + build->bytecode_offset_slot < walk->registers.value[X86_SP] ||
        !walk_read(walk, bp + CONTEXT_SLOT, &context) || !(context & OBJECT_TAG) ||
        !walk_read(walk, bp + build->bytecode_array_slot, array) ||
        !walk_read(walk, bp + build->bytecode_offset_slot, offset))
        return false;
    *offset = (uint32_t)(*offset >> build->small_integer_shift);
    return true;
}

/* The slot holds the offset as of the last call. In the innermost frame, a register is newer. */
static uint64_t current_bytecode(const struct walk *walk, const struct place *first, uint64_t array,
                                 uint64_t offset)
{
    const struct registers *registers = &walk->registers;
    uint64_t newer = array + registers->value[BYTECODE_OFFSET_REGISTER] - first->address;
    if (registers_has(registers, BYTECODE_OFFSET_REGISTER) && newer < first->code->size &&
        registers->value[BYTECODE_ARRAY_REGISTER] == array)
        return newer;
    uint64_t saved = array + offset - first->address;
    return saved < first->code->size ? saved : 0;
}

/* False if the frame is not filled in. */
static bool add_interpreted(struct node_frames *frames, struct walk *walk,
                            const struct place *place)
{
    uint64_t array = 0;
    uint64_t offset = 0;
    if (!read_bytecode_slots(&frames->build, walk, &array, &offset))
        return false;
    uint64_t first = array - OBJECT_TAG + frames->build.bytecode_header_size;
    struct place bytecode = process_locate(walk->process, first);
    struct finding finding = {.problem = frames->unnamed};
    if (bytecode.code && bytecode.code->kind == NODE_BYTECODE && bytecode.offset == 0)
        finding.code = bytecode.code;
    else if (frames->finder.heap)
        finding = finder_bytecode(&frames->finder, walk, array);
    if (finding.code) {
        bytecode = (struct place){.address = first, .code = finding.code};
        bytecode.offset = current_bytecode(walk, &bytecode, array, offset);
        bytecode.address += bytecode.offset;
        walk_add(walk, &bytecode);
    } else if (place->code && place->code->kind == NODE_TRAMPOLINE_COPY) {
        walk_add(walk, place);
    } else {
        walk_add_unnamed(walk, MAX(first, array + offset), finding.problem);
    }
    return true;
}

/* A function that has no frame yet, or none any more, is not running: the time is its caller's. */
static enum step leave_unseen(struct walk *walk, const struct place *place, struct way_out way)
{
    enum step step = leave(walk, way);
    if (step != STEP_DONE)
        walk_add(walk, place);
    return step;
}

/* A handler is the interpreted function at work: it has no frame, and hands its registers on. */
static enum step leave_handler(struct walk *walk, const struct place *place, struct way_out way)
{
    struct registers own = walk->registers;
    bool innermost = walk->interrupted;
    enum step step = leave_unseen(walk, place, way);
    if (step == STEP_DONE && innermost && registers_has(&own, BYTECODE_OFFSET_REGISTER) &&
        registers_has(&own, BYTECODE_ARRAY_REGISTER)) {
        registers_set(&walk->registers, BYTECODE_OFFSET_REGISTER,
                      own.value[BYTECODE_OFFSET_REGISTER]);
        registers_set(&walk->registers, BYTECODE_ARRAY_REGISTER,
                      own.value[BYTECODE_ARRAY_REGISTER]);
    }
    return step;
}

static bool in_baseline_prologue(struct node_frames *frames, struct walk *walk,
                                 uint64_t return_address, struct place *place)
{
    *place = process_locate(walk->process, return_address - 1);
    find_in_heap(frames, walk, place);
    return place->code && place->code->kind == NODE_BASELINE &&
           place->offset < BASELINE_PROLOGUE_MOST;
}

/*
 * Until it has linked the frame, the prologue's way out leads past the function that called it.
 * That function's return address is on top of the stack, or has been taken into a register. A
 * register could be stale, so the function must be the one that has loaded the present bytecode.
 */
static void add_baseline_caller(struct node_frames *frames, struct walk *walk, struct way_out way)
{
    const struct registers *registers = &walk->registers;
    const uint64_t *array = &registers->value[BYTECODE_ARRAY_REGISTER];
    struct place caller;
    uint64_t top = 0;
    if (way.kind != WAY_OUT_STACK || !walk_read(walk, registers->value[X86_SP], &top))
        return;
    if (in_baseline_prologue(frames, walk, top, &caller)) {
        if (way.where > 0)
            walk_add(walk, &caller);
        return;
    }
    for (unsigned number = 0; number < X86_PC; number++) {
        if (registers_has(registers, number) &&
            in_baseline_prologue(frames, walk, registers->value[number], &caller) &&
            caller.code->bytes && memmem(caller.code->bytes, caller.offset, array, sizeof *array)) {
            walk_add(walk, &caller);
            return;
        }
    }
}

/* What calls V8's code from anonymous memory is V8's too, and has linked its frame. */
static bool is_unannounced_caller(struct node_frames *frames, const struct walk *walk,
                                  const struct place *place)
{
    if (walk->interrupted || !is_anonymous(place) || !walk->frames.count)
        return false;
    const struct frame *callee = &vector_last(&walk->frames);
    if (callee->code)
        return callee->code->kind != NODE_NOT_OURS;
    if (callee->problem == frames->unnamed || finder_owns_problem(callee->problem))
        return true;
    if (callee->image && callee->image->binary == frames->build.binary)
        return node_build_builtin_at(&frames->build, callee->offset) != NODE_NOT_OURS;
    return callee->image == place->mapping->image && !walk->doubt && walk->frames.count > 1;
}

/* A caller has linked its frame. The innermost may not have, which its instructions tell. */
static enum step step_unnamed(struct walk *walk, const struct place *place,
                              const struct problem *problem)
{
    walk_add_unnamed(walk, place->address, problem);
    return walk->interrupted ? walk_leave(walk, place) : walk_leave_by_frame_pointer(walk);
}

enum step node_frames_step(struct node_frames *frames, struct walk *walk, const struct place *place)
{
    if (walk->process->word_size != WORD_SIZE || !registers_has(&walk->registers, X86_BP))
        return STEP_DECLINED;
    struct place here = place_of_frame(frames, walk, place);
    const struct problem *problem = find_in_heap(frames, walk, &here);
    enum node_code kind = identify(frames, &here);
    if (kind == NODE_NOT_OURS && !problem && is_unannounced_caller(frames, walk, &here)) {
        kind = NODE_COMPILED;
        problem = frames->finder.heap ? finder_explain_caller(&frames->finder, walk) : NULL;
    }
    if (problem)
        return step_unnamed(walk, &here, problem);
    if (kind == NODE_NOT_OURS)
        return STEP_DECLINED;
    if (kind == NODE_DEOPTIMISER) {
        walk_add(walk, &here);
        return walk_fail(walk, &deoptimising);
    }
    struct way_out way = find_way_out(frames, walk, &here, kind);
    if (kind == NODE_HANDLER)
        return leave_handler(walk, &here, way);
    bool interprets =
        kind == NODE_TRAMPOLINE || kind == NODE_RESUMER || kind == NODE_TRAMPOLINE_COPY;
    if (interprets && way.kind == WAY_OUT_LINKED && add_interpreted(frames, walk, &here))
        return leave(walk, way);
    if (kind == NODE_TRAMPOLINE && can_read_bytecode_slots(&frames->build))
        return leave_unseen(walk, &here, way);
    walk_add(walk, &here);
    if (kind == NODE_BASELINE_PROLOGUE && walk->interrupted)
        add_baseline_caller(frames, walk, way);
    return leave(walk, way);
}

void node_frames_free(struct node_frames *frames)
{
    map_free(&frames->ways_out);
    finder_free(&frames->finder);
    v8_heap_free(&frames->heap);
}
