#include "sampler/suspend_stop.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "base/alloc.h"
#include "target/memory.h"

#define CODE_SEGMENT_32 0x23
#define NONE (-1)
#define SYSCALL_INSTRUCTION "\x0f\x05"
#define VDSO_BYTES 8192

/* The first column is of x86-64; the others are of i386, with 32 and with 64 bits of time. */
static const struct {
    int16_t numbers[3];
    enum call_kind kind;
} calls[] = {
    {{0, 3, NONE}, CALL_READ},
    {{1, 4, NONE}, CALL_WRITE},
    {{7, 168, NONE}, CALL_WAIT},     /* poll */
    {{19, 145, NONE}, CALL_RECEIVE}, /* readv */
    {{20, 146, NONE}, CALL_SEND},    /* writev */
    {{23, 142, NONE}, CALL_WAIT},    /* select */
    {{24, 158, NONE}, CALL_WAIT},    /* sched_yield */
    {{35, 162, NONE}, CALL_WAIT},    /* nanosleep */
    {{40, 187, 239}, CALL_SEND},     /* sendfile */
    {{42, 362, NONE}, CALL_CONNECT},
    {{43, NONE, NONE}, CALL_RECEIVE}, /* accept */
    {{44, 369, NONE}, CALL_WRITE},    /* sendto */
    {{45, 371, NONE}, CALL_RECEIVE},  /* recvfrom */
    {{46, 370, NONE}, CALL_SEND},     /* sendmsg */
    {{47, 372, NONE}, CALL_RECEIVE},  /* recvmsg */
    {{59, 11, NONE}, CALL_EXEC},
    {{61, 114, NONE}, CALL_WAIT}, /* wait4 */
    {{65, NONE, NONE}, CALL_SEMAPHORE},
    {{128, 177, 421}, CALL_SIGNAL_WAIT},
    {{202, 240, 422}, CALL_WAIT}, /* futex */
    {{208, 247, NONE}, CALL_IO_EVENTS},
    {{219, 0, NONE}, CALL_WAIT}, /* restart_syscall */
    {{220, NONE, 420}, CALL_SEMAPHORE_TIMED},
    {{230, 267, 407}, CALL_WAIT}, /* clock_nanosleep */
    {{232, 256, NONE}, CALL_EPOLL},
    {{247, 284, NONE}, CALL_WAIT},    /* waitid */
    {{270, 308, 413}, CALL_WAIT},     /* pselect6 */
    {{271, 309, 414}, CALL_WAIT},     /* ppoll */
    {{275, 313, NONE}, CALL_UNTIMED}, /* splice */
    {{281, 319, NONE}, CALL_EPOLL},   /* epoll_pwait */
    {{288, 364, NONE}, CALL_RECEIVE}, /* accept4 */
    {{299, 337, 417}, CALL_RECEIVE},  /* recvmmsg */
    {{307, 345, NONE}, CALL_SEND},    /* sendmmsg */
    {{318, 355, NONE}, CALL_RANDOM},
    {{322, 358, NONE}, CALL_EXEC},    /* execveat */
    {{327, 378, NONE}, CALL_RECEIVE}, /* preadv2 */
    {{328, 379, NONE}, CALL_SEND},    /* pwritev2 */
    {{426, 426, NONE}, CALL_UNTIMED}, /* io_uring_enter */
    {{441, NONE, 441}, CALL_EPOLL_TIMESPEC},
    {{NONE, 102, NONE}, CALL_UNTIMED}, /* socketcall */
    {{NONE, 117, NONE}, CALL_UNTIMED}, /* ipc */
};

static bool find_call(struct thread_stop *stop, int32_t number, size_t column)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (calls[i].numbers[column] == number) {
            stop->call = calls[i].kind;
            stop->time_size = column == 1 ? sizeof(uint32_t) : sizeof(uint64_t);
            return true;
        }
    }
    return false;
}

static void read_call_64(const struct user_regs_struct *raw, struct thread_stop *stop)
{
    uint64_t arguments[] = {raw->rdi, raw->rsi, raw->rdx, raw->r10, raw->r8, raw->r9};
    memcpy(stop->arguments, arguments, sizeof arguments);
    stop->result = (int64_t)raw->rax;
    find_call(stop, (int32_t)raw->orig_rax, 0);
    /* `syscall` leaves the return address in rcx. `int 0x80` does not, and has other numbers. */
    if (raw->rcx != raw->rip && stop->call != CALL_EXEC)
        stop->call = CALL_OTHER;
}

static void read_call_32(const struct user_regs_struct *raw, struct thread_stop *stop)
{
    uint32_t arguments[] = {raw->rbx, raw->rcx, raw->rdx, raw->rsi, raw->rdi, raw->rbp};
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        stop->arguments[i] = arguments[i];
    stop->result = (int32_t)raw->rax;
    if (!find_call(stop, (int32_t)raw->orig_rax, 1))
        find_call(stop, (int32_t)raw->orig_rax, 2);
}

bool thread_stop_read(pid_t tid, struct thread_stop *stop)
{
    struct user_regs_struct raw;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &raw) != 0)
        return false;
    bool is_32 = raw.cs == CODE_SEGMENT_32;
    *stop = (struct thread_stop){.word_size = is_32 ? sizeof(uint32_t) : sizeof(uint64_t),
                                 .in_call = (int32_t)raw.orig_rax >= 0};
    uint64_t values[X86_REGISTER_COUNT] = {raw.rax, raw.rdx, raw.rcx, raw.rbx, raw.rsi, raw.rdi,
                                           raw.rbp, raw.rsp, raw.r8,  raw.r9,  raw.r10, raw.r11,
                                           raw.r12, raw.r13, raw.r14, raw.r15, raw.rip};
    for (unsigned i = 0; i < X86_REGISTER_COUNT; i++) {
        if (!is_32 || i < X86_R8 || i == X86_PC)
            registers_set(&stop->registers, i, is_32 ? (uint32_t)values[i] : values[i]);
    }
    if (stop->in_call)
        (is_32 ? read_call_32 : read_call_64)(&raw, stop);
    return true;
}

void thread_stop_set_result(pid_t tid, int64_t result)
{
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), result);
}

bool thread_stop_skip_written(pid_t tid, struct write_return *saved)
{
    if (ptrace(PTRACE_GETREGS, tid, NULL, &saved->raw) != 0 || saved->raw.cs == CODE_SEGMENT_32)
        return false;
    struct user_regs_struct raw = saved->raw;
    raw.rsi += raw.rax;
    raw.rdx -= raw.rax;
    return ptrace(PTRACE_SETREGS, tid, NULL, &raw) == 0;
}

void thread_stop_return_from_write(pid_t tid, const struct write_return *saved, uint64_t more)
{
    struct user_regs_struct raw = saved->raw;
    raw.rax += more;
    ptrace(PTRACE_SETREGS, tid, NULL, &raw);
}

bool thread_stop_make_call(pid_t tid, uint64_t vdso, long number, const uint64_t arguments[3])
{
    uint8_t code[VDSO_BYTES];
    struct memory memory = memory_of_process(tid);
    size_t size = memory.read(&memory, vdso, code, sizeof code);
    const uint8_t *found = memmem(code, size, SYSCALL_INSTRUCTION, strlen(SYSCALL_INSTRUCTION));
    struct user_regs_struct raw;
    if (!found || ptrace(PTRACE_GETREGS, tid, NULL, &raw) != 0)
        return false;
    raw.rip = vdso + (found - code);
    raw.rax = number;
    raw.rdi = arguments[0];
    raw.rsi = arguments[1];
    raw.rdx = arguments[2];
    return ptrace(PTRACE_SETREGS, tid, NULL, &raw) == 0;
}
