/*
 * A JIT that does as its arguments say: `tiny_jit map load 0 alpha run 0 0.5`. Code goes into
 * numbered slots at fixed addresses, and is announced in a perf map or a jitdump.
 */
#include <elf.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

#include "steps.h"

#define CODE_ADDRESS 0x10000000000
#define SLOT_BYTES 256
#define SLOT_COUNT 16
#define JITDUMP_MAGIC 0x4A695444
#define JITDUMP_HEADER_BYTES 40
#define JITDUMP_PREFIX_BYTES 16
#define FIRST_HALF_LINE 10
#define SECOND_HALF_LINE 20
#define TRAP 0xcc

enum record_id {
    CODE_LOAD = 0,
    CODE_MOVE = 1,
    DEBUG_INFO = 2,
    UNWINDING_INFO = 4
};

extern const char framed_start[], framed_middle[], framed_end[], frameless_start[], frameless_end[];
extern const char unwind_start[], unwind_header[], unwind_end[];

static struct {
    FILE *file; /* or NULL, to announce nothing */
    bool is_dump;
    bool uses_tsc;
    bool buffered;
    const char *code;
    size_t code_size;
    uint64_t loads;
} jit;

static char *slot_address(const char *slot)
{
    return (char *)CODE_ADDRESS + atoi(slot) * SLOT_BYTES;
}

static void put_number(uint64_t number, size_t size)
{
    fwrite(&number, size, 1, jit.file);
}

static void put_text(const char *text)
{
    fwrite(text, strlen(text) + 1, 1, jit.file);
}

static void put_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    put_number(jit.uses_tsc ? __rdtsc() : now.tv_sec * UINT64_C(1000000000) + now.tv_nsec, 8);
}

static void put_prefix(enum record_id id, size_t body_size)
{
    put_number(id, 4);
    put_number(JITDUMP_PREFIX_BYTES + body_size, 4);
    put_time();
}

static void put_thread(void)
{
    put_number(getpid(), 4);
    put_number(gettid(), 4);
}

static void publish(void)
{
    if (!jit.buffered)
        fflush(jit.file);
}

static void open_file(const char *prefix, const char *suffix, const char *mode)
{
    char path[64];
    snprintf(path, sizeof path, "%s%d%s", prefix, getpid(), suffix);
    jit.file = fopen(path, mode);
    require(jit.file != NULL, path);
    puts(path);
}

static void open_map(char **none)
{
    (void)none;
    open_file("/tmp/perf-", ".map", "w");
}

static void open_dump(char **version_and_clock)
{
    open_file("jit-", ".dump", "w+");
    jit.is_dump = true;
    jit.uses_tsc = strcmp(version_and_clock[1], "tsc") == 0;
    put_number(JITDUMP_MAGIC, 4);
    put_number(atoi(version_and_clock[0]), 4);
    put_number(JITDUMP_HEADER_BYTES, 4);
    put_number(EM_X86_64, 4);
    put_number(0, 4);
    put_number(getpid(), 4);
    put_time();
    put_number(jit.uses_tsc, 8);
    fflush(jit.file);
    void *marker = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(jit.file), 0);
    require(marker != MAP_FAILED, "mapping the dump");
}

static void load(char **slot_and_name)
{
    char *address = memcpy(slot_address(slot_and_name[0]), jit.code, jit.code_size);
    const char *name = slot_and_name[1];
    if (!jit.file)
        return;
    if (jit.is_dump) {
        put_prefix(CODE_LOAD, 40 + strlen(name) + 1 + jit.code_size);
        put_thread();
        put_number((uintptr_t)address, 8);
        put_number((uintptr_t)address, 8);
        put_number(jit.code_size, 8);
        put_number(++jit.loads, 8);
        put_text(name);
        fwrite(address, jit.code_size, 1, jit.file);
    } else {
        fprintf(jit.file, "%lx %zx %s\n", (uintptr_t)address, jit.code_size, name);
    }
    publish();
}

/* Moves the code that was loaded last. */
static void move(char **from_and_to)
{
    char *from = slot_address(from_and_to[0]);
    char *to = memcpy(slot_address(from_and_to[1]), from, jit.code_size);
    memset(from, TRAP, jit.code_size);
    put_prefix(CODE_MOVE, 48);
    put_thread();
    put_number((uintptr_t)to, 8);
    put_number((uintptr_t)from, 8);
    put_number((uintptr_t)to, 8);
    put_number(jit.code_size, 8);
    put_number(jit.loads, 8);
    publish();
}

static void put_line(const char *address, int line, const char *file)
{
    put_number((uintptr_t)address, 8);
    put_number(line, 4);
    put_number(0, 4);
    put_text(file);
}

/* This and the next describe the load that follows. */
static void describe_lines(char **slot_and_file)
{
    const char *address = slot_address(slot_and_file[0]);
    const char *file = slot_and_file[1];
    put_prefix(DEBUG_INFO, 16 + 2 * (16 + strlen(file) + 1));
    put_number((uintptr_t)address, 8);
    put_number(2, 8);
    put_line(address, FIRST_HALF_LINE, file);
    put_line(address + (framed_middle - framed_start), SECOND_HALF_LINE, file);
}

static void describe_unwinding(char **none)
{
    (void)none;
    size_t size = unwind_end - unwind_start;
    put_prefix(UNWINDING_INFO, 24 + size);
    put_number(size, 8);
    put_number(unwind_end - unwind_header, 8);
    put_number(size, 8);
    fwrite(unwind_start, size, 1, jit.file);
}

static void omit_frame_pointer(char **none)
{
    (void)none;
    jit.code = frameless_start;
    jit.code_size = frameless_end - frameless_start;
}

/* From here on, announcements reach the file only at exit. */
static void hold_back(char **none)
{
    (void)none;
    jit.buffered = true;
}

static void scribble(char **text)
{
    fputs(*text, jit.file);
    publish();
}

static FRAME void run_slot(char **slot_and_seconds)
{
    void (*code)(uint32_t) = (void *)slot_address(slot_and_seconds[0]);
    uint32_t seed = 1;
    FOR_SECONDS (atof(slot_and_seconds[1])) {
        code(jitter(&seed, BATCH_STEPS));
    }
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"map", 0, open_map},
        {"dump", 2, open_dump},
        {"load", 2, load},
        {"move", 2, move},
        {"lines", 2, describe_lines},
        {"unwinding", 0, describe_unwinding},
        {"frameless", 0, omit_frame_pointer},
        {"buffer", 0, hold_back},
        {"write", 1, scribble},
        {"run", 2, run_slot},
        {"fork", 0, hand_over},
        {"say", 1, say},
        {0},
    };
    void *code =
        mmap((void *)CODE_ADDRESS, SLOT_COUNT * SLOT_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    require(code != MAP_FAILED, "mapping the code");
    jit.code = framed_start;
    jit.code_size = framed_end - framed_start;
    return run_steps(steps, argc, argv);
}
