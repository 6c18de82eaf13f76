#include "sampler/suspend_probe.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

#define FORKED_WITHOUT_EXEC 0x40 /* the kernel's PF_FORKNOEXEC */
#define HIDDEN_CODE_START 1

/* Counted from 1, as proc(5) does. */
enum stat_field {
    STAT_STATE = 3,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_REAPED_MINOR_FAULTS = 11,
    STAT_MAJOR_FAULTS = 12,
    STAT_CODE_START = 26,
    STAT_CODE_END = 27,
    STAT_STACK_START = 28,
};

struct probe probe_of(pid_t pid, pid_t tid)
{
    return (struct probe){pid, tid, {-1, -1, -1}};
}

/* Half of the descriptors are left to the rest of the recorder. */
static bool may_keep(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor < limit.rlim_cur / 2;
}

static bool read_text(struct probe *probe, enum probe_file file, char *text, size_t size)
{
    static const char *const names[] = {"schedstat", "stat", "status"};
    int *descriptor = &probe->files[file];
    bool keeps = *descriptor >= 0;
    if (!keeps) {
        AUTO_FREE char *path =
            text_format("/proc/%d/task/%d/%s", probe->pid, probe->tid, names[file]);
        *descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (*descriptor < 0)
            return false;
        keeps = may_keep(*descriptor);
    }
    ssize_t got = pread(*descriptor, text, size - 1, 0);
    if (!keeps)
        close_descriptor_at(descriptor);
    text[MAX(got, 0)] = '\0';
    return got > 0;
}

bool probe_times(struct probe *probe, struct task_times *times)
{
    char text[3 * sizeof "18446744073709551615"];
    if (!read_text(probe, PROBE_TIMES, text, sizeof text))
        return false;
    char *at = text;
    times->running = strtoull(at, &at, 10);
    times->waiting = strtoull(at, &at, 10);
    times->turns = strtoull(at, &at, 10);
    return true;
}

bool probe_state(struct probe *probe, struct task_state *state)
{
    char text[2 * KIB];
    if (!read_text(probe, PROBE_STATE, text, sizeof text))
        return false;
    const char *name = strchr(text, '(');
    char *at = strrchr(text, ')');
    if (!name || !at || at < name || strlen(at) < 3)
        return false;
    snprintf(state->name, sizeof state->name, "%.*s", (int)(at - name - 1), name + 1);
    state->runnable = at[2] == 'R';
    state->ended = at[2] == 'Z' || at[2] == 'X';
    uint64_t fields[STAT_STACK_START + 1] = {0};
    at += 3;
    for (size_t i = STAT_STATE + 1; i < COUNT_OF(fields); i++)
        fields[i] = strtoull(at, &at, 10);
    state->only_forked = fields[STAT_FLAGS] & FORKED_WITHOUT_EXEC;
    state->faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MAJOR_FAULTS];
    state->reaped_faults = fields[STAT_REAPED_MINOR_FAULTS];
    /* An exec sets these last of all. */
    state->sight = !fields[STAT_CODE_START]                       ? PROGRAM_NONE
                   : fields[STAT_CODE_START] == HIDDEN_CODE_START ? PROGRAM_HIDDEN
                                                                  : PROGRAM_SEEN;
    state->program = fields[STAT_STACK_START] ^ fields[STAT_CODE_END] << 16;
    return true;
}

static uint64_t status_field(const char *text, const char *label, int base)
{
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, base) : 0;
}

bool probe_status(struct probe *probe, struct task_status *status)
{
    char text[8 * KIB];
    if (!read_text(probe, PROBE_STATUS, text, sizeof text))
        return false;
    *status = (struct task_status){
        .tracer = (pid_t)status_field(text, "\nTracerPid:", 10),
        .may_gain_rights = !status_field(text, "\nNoNewPrivs:", 10),
        .caught_signals = status_field(text, "\nSigCgt:", 16),
        .code_size = status_field(text, "\nVmExe:", 10) + status_field(text, "\nVmLib:", 10),
        .other_sizes = status_field(text, "\nVmSize:", 10) ^ status_field(text, "\nVmData:", 10)
                                                                 << 32,
    };
    return true;
}

void probe_close(struct probe *probe)
{
    for (size_t i = 0; i < PROBE_FILE_COUNT; i++)
        close_descriptor_at(&probe->files[i]);
}
