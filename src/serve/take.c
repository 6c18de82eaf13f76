#include "serve/take.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "activity_format.h"
#include "base/file.h"
#include "launch/launch.h"
#include "record/control_client.h"
#include "trace/chunk.h"

#define OUTPUT_TAIL_SIZE (16 * KIB)
#define OUTPUT_READS_AT_ONCE 64
/* So that a program need not wait to print while we load its recording. */
#define OUTPUT_PIPE_SIZE ((int)MIB)

static void leave_terminal(int output)
{
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
}

_Noreturn static void become_recorder(const struct take_plan *plan, const sigset_t *mask,
                                      int output)
{
    if (plan->kind == TAKE_RUN)
        leave_terminal(output);
    if (plan->kind != TAKE_LAUNCH)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* "Collect garbage first" may be ticked at any time, and some agents must know in advance. */
    setenv(ACTIVITY_COLLECT_VARIABLE, "1", 1);
    VECTOR(const char *) words = {0};
    const char *const first[] = {"jitsight", "record", "--quiet", "--output", plan->path};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        vector_push(&words, first[i]);
    vector_each (word, &plan->words)
        vector_push(&words, *word);
    vector_push(&words, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    /* By its real path, so that the process has its name. */
    char *program = realpath("/proc/self/exe", NULL);
    execv(program ? program : "/proc/self/exe", (char *const *)words.items);
    error_report(error_from_errno(errno, "cannot start the recorder"));
    _exit(LAUNCH_FAILED);
}

struct error *take_start(const struct take_plan *plan, const sigset_t *mask, struct take *take)
{
    *take = (struct take){.kind = plan->kind,
                          .title = text_copy(plan->title),
                          .path = text_copy(plan->path),
                          .is_paused = plan->is_paused,
                          .output = -1};
    if (stat(plan->path, &take->earlier) == 0 && !S_ISREG(take->earlier.st_mode))
        return error_with_fix(error_new("'%s' is no file, so it cannot be read back", plan->path),
                              "Name a file with -o.");
    int ends[2] = {-1, -1};
    if (plan->kind == TAKE_RUN && pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot start the recorder");
    AUTO_CLOSE int written_end = ends[1];
    take->output = ends[0];
    if (take->output >= 0) {
        fcntl(take->output, F_SETFL, O_NONBLOCK);
        fcntl(take->output, F_SETPIPE_SZ, OUTPUT_PIPE_SIZE);
    }
    pid_t child = fork();
    if (child < 0)
        return error_from_errno(errno, "cannot start the recorder");
    if (child == 0)
        become_recorder(plan, mask, written_end);
    take->recorder = child;
    return NULL;
}

/* An inode's number alone could be one that was freed and used again. */
static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool take_look(const struct take *take, struct stat *file)
{
    return stat(take->path, file) == 0 && file->st_size > (off_t)TRACE_HEADER_BYTES &&
           !is_same_file(file, &take->earlier);
}

void take_read_output(struct take *take)
{
    struct buffer *tail = &take->output_tail;
    for (int i = 0; i < OUTPUT_READS_AT_ONCE && take->output >= 0; i++) {
        ssize_t size = read(take->output, buffer_room(tail, OUTPUT_TAIL_SIZE), OUTPUT_TAIL_SIZE);
        if (size == 0)
            close_descriptor_at(&take->output);
        if (size <= 0)
            return;
        tail->size += size;
        buffer_consume(tail, tail->size - MIN(tail->size, OUTPUT_TAIL_SIZE));
    }
}

void take_reap(struct take *take)
{
    int status;
    if (!take->recorder || waitpid(take->recorder, &status, WNOHANG) != take->recorder)
        return;
    take->recorder = 0;
    take->exit_status =
        WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    take_read_output(take);
}

struct error *take_steer(struct take *take, enum steering_action action, char **saved)
{
    take_reap(take);
    if (!take->recorder)
        return error_with_fix(error_new("the recording has ended"), "It is saved in %s.",
                              take->path);
    TRY(control_ask(take->recorder, action, NULL, saved));
    if (action == STEERING_STOP)
        take->is_paused = true;
    if (action == STEERING_START || action == STEERING_COLLECT_AND_START)
        take->is_paused = false;
    return NULL;
}

void take_signal(const struct take *take, int number)
{
    /* A run is a process group of its own, and a shell in it would not pass a signal on. */
    if (take->recorder && (take->kind != TAKE_RUN || kill(-take->recorder, number) != 0))
        kill(take->recorder, number);
}

void take_free(struct take *take)
{
    free(take->title);
    free(take->path);
    close_descriptor_at(&take->output);
    buffer_free(&take->output_tail);
}
