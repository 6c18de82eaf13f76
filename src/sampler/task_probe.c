#include "sampler/task_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "target/task_text.h"

#define FORKED_WITHOUT_EXEC 0x40 /* the kernel's PF_FORKNOEXEC */
#define HIDDEN_CODE_START 1
#define USUAL_STATUS_BYTES (8 * KIB)

struct probe probe_of(pid_t pid, pid_t tid)
{
    return (struct probe){pid, tid, {-1, -1, -1, -1}};
}

/* Half of the descriptors are left to the rest of the recorder. */
static bool may_keep(int descriptor)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor < limit.rlim_cur / 2;
}

/* 0 or an errno. */
static int read_text(struct probe *probe, enum probe_file file, char *text, size_t size)
{
    static const char *const names[] = {"schedstat", "stat", "status", "syscall"};
    int *descriptor = &probe->files[file];
    bool keeps = *descriptor >= 0;
    text[0] = '\0';
    if (!keeps) {
        AUTO_FREE char *path =
            text_format("/proc/%d/task/%d/%s", probe->pid, probe->tid, names[file]);
        *descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (*descriptor < 0)
            return errno;
        keeps = may_keep(*descriptor);
    }
    ssize_t got = pread(*descriptor, text, size - 1, 0);
    int number = got < 0 ? errno : 0;
    if (!keeps)
        close_descriptor_at(descriptor);
    text[MAX(got, 0)] = '\0';
    return got ? number : ESRCH;
}

bool probe_times(struct probe *probe, struct task_times *times)
{
    char text[3 * sizeof "18446744073709551615"];
    if (read_text(probe, PROBE_TIMES, text, sizeof text))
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
    struct stat_line line;
    if (read_text(probe, PROBE_STATE, text, sizeof text) || !task_text_stat(text, &line))
        return false;
    snprintf(state->name, sizeof state->name, "%.*s", line.name_length, line.name);
    state->runnable = line.state == 'R';
    state->ended = task_text_has_ended(line.state);
    const uint64_t *fields = line.fields;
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

static struct task_status parse_status(const char *text)
{
    uint64_t data_size = task_text_number(text, "\nVmData:", 10);
    return (struct task_status){
        .tracer = (pid_t)task_text_number(text, "\nTracerPid:", 10),
        .may_gain_rights = !task_text_number(text, "\nNoNewPrivs:", 10),
        .caught_signals = task_text_number(text, "\nSigCgt:", 16),
        .code_size =
            task_text_number(text, "\nVmExe:", 10) + task_text_number(text, "\nVmLib:", 10),
        .other_sizes = task_text_number(text, "\nVmSize:", 10) ^ data_size << 32,
        .departures = {task_text_number(text, "\nvoluntary_ctxt_switches:", 10),
                       task_text_number(text, "\nnonvoluntary_ctxt_switches:", 10)},
    };
}

bool probe_status(struct probe *probe, struct task_status *status)
{
    char usual[USUAL_STATUS_BYTES];
    if (read_text(probe, PROBE_STATUS, usual, sizeof usual))
        return false;
    AUTO_FREE char *whole = strlen(usual) == sizeof usual - 1 ? allocate(TASK_STATUS_LIMIT) : NULL;
    if (whole && read_text(probe, PROBE_STATUS, whole, TASK_STATUS_LIMIT))
        return false;
    *status = parse_status(whole ? whole : usual);
    return true;
}

int probe_call(struct probe *probe, char *text, size_t size)
{
    return read_text(probe, PROBE_CALL, text, size);
}

void probe_close(struct probe *probe)
{
    for (size_t i = 0; i < PROBE_FILE_COUNT; i++)
        close_descriptor_at(&probe->files[i]);
}
