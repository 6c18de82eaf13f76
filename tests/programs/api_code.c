/* A JIT that announces its code through jitsight.h, in the situation that the argument names. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api_work.h"

#define PAGE 4096
#define LONG 100000
#define FRAME_SIZE 40
#define THREADS 4

typedef void compiled(void (*callee)(unsigned), unsigned limit);

WORKER(leaf_a)
WORKER(leaf_b)

#define LINK_FRAME "\x55\x48\x89\xe5" /* push rbp; mov rbp, rsp */
#define UNLINK_FRAME "\x5d\xc3"       /* pop rbp; ret */
#define GROW_STACK "\x48\x83\xec\x28" /* sub rsp, 40 */
#define SHRINK_STACK "\x48\x83\xc4\x28\xc3"
/* lea rax, [rip + 2]; jmp rax: no reading of the instructions gets past this. */
#define HIDE "\x48\x8d\x05\x02\x00\x00\x00\xff\xe0"
#define COUNT "\x89\xf1"        /* mov ecx, esi */
#define SPIN "\xff\xc9\x79\xfc" /* dec ecx; jns back */
#define CALL "\x48\x89\xf8\x89\xf7\xff\xd0"
#define BODY COUNT SPIN CALL
#define LENGTH(bytes) (sizeof(bytes) - 1)
#define EMIT(at, bytes, name) emit(at, bytes, LENGTH(bytes), &FUNCTION(name, 10))
#define FUNCTION(name, line) \
    ((struct jitsight_function){sizeof(struct jitsight_function), name, "toy", "a.toy", line, 0})

static char *page_new(void)
{
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static struct jitsight_code emit(char *at, const char *bytes, size_t size,
                                 const struct jitsight_function *function)
{
    return (struct jitsight_code){.size = sizeof(struct jitsight_code),
                                  .function = function,
                                  .address = memcpy(at, bytes, size),
                                  .code_size = size,
                                  .tier = JITSIGHT_TIER_BASELINE};
}

static jitsight_code_id load(const struct jitsight_code *code)
{
    jitsight_code_id id = jitsight_code_load(code);
    if (!id)
        exit(1);
    return id;
}

static APART void enter(const void *code, void (*callee)(unsigned), double seconds, unsigned limit)
{
    FOR_SECONDS (seconds) {
        for (unsigned done = 0; done < LONG; done += limit + 10)
            ((compiled *)code)(callee, limit);
    }
}

/* For GROW_STACK HIDE BODY SHRINK_STACK at the start of the page, and relative to its own place. */
static void add_eh_frame(struct jitsight_code *code, char *page)
{
    enum {
        PLACE = 256,
        START_FIELD = 32
    };
    /* clang-format off */
    static const unsigned char table[] = {
        20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0,
        20, 0, 0, 0, 28, 0, 0, 0, 0, 0, 0, 0, LENGTH(GROW_STACK HIDE BODY SHRINK_STACK), 0, 0, 0, 0,
        0x40 + LENGTH(GROW_STACK), 0x0e, FRAME_SIZE + 8,
        0x40 + LENGTH(HIDE BODY SHRINK_STACK) - 1, 0x0e, 8, 0,
    };
    /* clang-format on */
    int32_t distance = -(PLACE + START_FIELD);
    code->eh_frame = memcpy(page + PLACE, table, sizeof table);
    memcpy(page + PLACE + START_FIELD, &distance, sizeof distance);
    code->eh_frame_size = sizeof table;
    code->unwind = JITSIGHT_UNWIND_EH_FRAME;
}

/* Short runs put many samples into the prologues and epilogues. */
static APART void rules(void)
{
    char *page = page_new();
    struct jitsight_code codes[] = {
        EMIT(page_new(), GROW_STACK BODY SHRINK_STACK, "analysed"),
        EMIT(page_new(), LINK_FRAME HIDE BODY UNLINK_FRAME, "linked"),
        EMIT(page_new(), GROW_STACK HIDE BODY SHRINK_STACK, "fixed"),
        EMIT(page, GROW_STACK HIDE BODY SHRINK_STACK, "tabled"),
    };
    codes[1].unwind = JITSIGHT_UNWIND_FRAME_POINTER;
    codes[2].unwind = JITSIGHT_UNWIND_FIXED_FRAME;
    codes[2].frame_size = FRAME_SIZE;
    add_eh_frame(&codes[3], page);
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        load(&codes[i]);
        enter(codes[i].address, leaf_a, 0.1, LONG);
        enter(codes[i].address, leaf_a, 0.1, 1);
    }
}

static APART void inlines(void)
{
    struct jitsight_code code = EMIT(page_new(), GROW_STACK BODY SHRINK_STACK, "outer");
    const struct jitsight_inline calls[] = {{&FUNCTION("middle", 20), 0, 11},
                                            {&FUNCTION("inner", 30), 1, 21}};
    const struct jitsight_line lines[] = {{0, 10, 0},
                                          {LENGTH(GROW_STACK COUNT), 31, 2},
                                          {LENGTH(GROW_STACK COUNT SPIN), 22, 1},
                                          {LENGTH(GROW_STACK BODY), 12, 0}};
    code.tier = JITSIGHT_TIER_OPTIMISED;
    code.inlines = calls;
    code.inline_count = 2;
    code.lines = lines;
    code.line_count = 4;
    load(&code);
    enter(code.address, leaf_a, 0.3, LONG);
}

static APART void pieces(void)
{
    char *page = page_new();
    struct jitsight_code hot = EMIT(page, GROW_STACK COUNT SPIN "\xeb\x74", "split");
    struct jitsight_code cold = EMIT(page + 128, BODY SHRINK_STACK, "split");
    cold.flags = JITSIGHT_CODE_PIECE;
    cold.unwind = JITSIGHT_UNWIND_FIXED_FRAME;
    cold.frame_size = FRAME_SIZE;
    load(&hot);
    load(&cold);
    enter(page, leaf_a, 0.3, LONG);
}

/* "old" always calls leaf_a, and "new" leaf_b. Code that nobody announces calls leaf_b too. */
static APART void turnover(void)
{
    char *first = page_new();
    char *second = page_new();
    struct jitsight_code old = EMIT(first, GROW_STACK BODY SHRINK_STACK, "old");
    jitsight_code_id id = load(&old);
    enter(first, leaf_a, 0.1, LONG);
    jitsight_code_move(id, memcpy(second, first, old.code_size));
    struct jitsight_code new = EMIT(first, GROW_STACK BODY SHRINK_STACK, "new");
    load(&new);
    enter(second, leaf_a, 0.1, LONG);
    enter(first, leaf_b, 0.1, LONG);
    jitsight_code_unload(id);
    enter(second, leaf_b, 0.1, LONG);
}

/* Never calls the library while a recorder is there. */
static APART void waits(void)
{
    char *first = page_new();
    char *second = page_new();
    struct jitsight_code gone = EMIT(second, GROW_STACK BODY SHRINK_STACK, "gone");
    jitsight_code_unload(load(&gone));
    struct jitsight_code early = EMIT(first, GROW_STACK HIDE BODY SHRINK_STACK, "early");
    add_eh_frame(&early, first);
    jitsight_code_id id = load(&early);
    jitsight_code_move(id, memcpy(second, first, early.code_size));
    memset(first, 0, PAGE);
    wait_for_recorder();
    enter(second, leaf_a, 0.4, LONG);
}

static void *churn(void *name)
{
    char *page = page_new();
    for (int i = 0; i < 200; i++) {
        struct jitsight_code code = EMIT(page, GROW_STACK BODY SHRINK_STACK, name);
        jitsight_code_id id = load(&code);
        ((compiled *)page)(*(char *)name == 'a' ? leaf_a : leaf_b, 3 * LONG);
        jitsight_code_unload(id);
    }
    return NULL;
}

/* Forks while other threads are in the library. */
static APART void crowd(void)
{
    struct jitsight_code code = EMIT(page_new(), GROW_STACK BODY SHRINK_STACK, "a inherited");
    load(&code);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, churn, i % 2 ? "a threaded" : "b threaded");
    if (fork() == 0) {
        churn("b forked");
        enter(code.address, leaf_a, 0.1, LONG);
        _exit(0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
}

#define REFUSED(change)                  \
    do {                                 \
        struct jitsight_code bad = good; \
        change;                          \
        if (jitsight_code_load(&bad))    \
            puts("accepted: " #change);  \
    } while (0)

static APART void mistakes(void)
{
    struct jitsight_code good = EMIT(page_new(), GROW_STACK BODY SHRINK_STACK, "good");
    const struct jitsight_line backwards[] = {{4, 1, 0}, {0, 2, 0}};
    const struct jitsight_line inlined[] = {{0, 1, 1}};
    const struct jitsight_inline its_own_caller[] = {{good.function, 1, 1}};
    REFUSED(bad.size = 0);
    REFUSED(bad.function = NULL);
    REFUSED(bad.function = &FUNCTION("", 1));
    REFUSED(bad.address = NULL);
    REFUSED(bad.code_size = SIZE_MAX);
    REFUSED(bad.line_count = 1);
    REFUSED((bad.lines = backwards, bad.line_count = 2));
    REFUSED((bad.lines = inlined, bad.line_count = 1));
    REFUSED((bad.inlines = its_own_caller, bad.inline_count = 1));
    REFUSED(bad.unwind = JITSIGHT_UNWIND_EH_FRAME);

    /* As an older header would have it, without the fields from here on. */
    good.size = offsetof(struct jitsight_code, lines);
    good.line_count = SIZE_MAX;
    jitsight_code_id earlier = load(&good);
    jitsight_code_unload(earlier);
    load(&good);
    jitsight_code_unload(earlier);
    jitsight_code_move(earlier, page_new());
    jitsight_code_unload(0);
    jitsight_code_unload(UINT64_MAX);
    enter(good.address, leaf_a, 0.1, LONG);
}

int main(int count, char **arguments)
{
    static const struct situation situations[] = {
        SITUATION(rules), SITUATION(inlines), SITUATION(pieces),   SITUATION(turnover),
        SITUATION(waits), SITUATION(crowd),   SITUATION(mistakes), {0},
    };
    return situation_run(situations, count == 2 ? arguments[1] : "");
}
