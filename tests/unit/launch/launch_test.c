#include "testing.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "launch/launch.h"
#include "launch/signals.h"

#define COMMAND(...) ((char *[]){__VA_ARGS__, NULL})

static int finish(struct launch *launch)
{
    enum launch_status failure;
    struct error *error = launch_release(launch, &failure);
    while (!launch_reap(launch))
        usleep(1000);
    int status = error ? -(int)failure : launch_exit_status(launch);
    error_free(error);
    launch_free(launch);
    return status;
}

/* The command's status, or the negative of ours if it could not be run. */
static int run(char *const *command, char *const *environment)
{
    struct launch *launch;
    assert_ok(launch_start(command, environment, &launch));
    return finish(launch);
}

static char *write_script(const char *text, mode_t mode)
{
    char *path = text_copy("/tmp/jitsight-script-XXXXXX");
    AUTO_CLOSE int file = mkstemp(path);
    assert_true(file_write_all(file, text, strlen(text)));
    assert_int_equal(fchmod(file, mode), 0);
    return path;
}

static void the_status_is_the_commands(void **state)
{
    (void)state;
    assert_int_equal(run(COMMAND("sh", "-c", "exit 127"), environ), 127);
    assert_int_equal(run(COMMAND("sh", "-c", "kill -KILL $$"), environ), 128 + SIGKILL);
}

static void a_command_that_cannot_run_fails_as_with_env(void **state)
{
    (void)state;
    assert_int_equal(run(COMMAND("no-such-program"), COMMAND("PATH=/bin")), -LAUNCH_NOT_FOUND);
    assert_int_equal(run(COMMAND("/tmp"), environ), -LAUNCH_NOT_EXECUTABLE);
}

static void a_bare_script_is_found_in_the_commands_own_path(void **state)
{
    (void)state;
    AUTO_FREE char *script = write_script("exit $ANSWER\n", 0700);
    int status = run(COMMAND(strrchr(script, '/') + 1), COMMAND("PATH=/tmp", "ANSWER=42"));
    unlink(script);
    assert_int_equal(status, 42);
}

static void a_child_that_was_never_released_never_runs(void **state)
{
    (void)state;
    AUTO_FREE char *path = write_script("", 0600);
    struct launch *launch;
    assert_ok(launch_start(COMMAND("rm", path), environ, &launch));
    pid_t pid = launch_pid(launch);
    launch_free(launch);
    assert_int_equal(kill(pid, 0), -1);
    assert_int_equal(unlink(path), 0);
}

static void an_orphan_stays_our_descendant(void **state)
{
    (void)state;
    AUTO_FREE char *script = text_format("sh -c 'sleep 60 & echo $!' >$0; read orphan <$0; grep -q "
                                         "'^PPid:.%d$' /proc/$orphan/status; "
                                         "found=$?; kill $orphan; exit $found",
                                         getpid());
    AUTO_FREE char *path = write_script("", 0600);
    int status = run(COMMAND("sh", "-c", script, path), environ);
    unlink(path);
    assert_int_equal(status, 0);
}

/* Runs the command under a recorder or directly, from a parent with unusual signals. */
static char *output_of(char *const *command, bool launched)
{
    AUTO_FREE char *path = write_script("", 0600);
    pid_t parent = fork();
    if (parent == 0) {
        dup2(open(path, O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        sigset_t blocked;
        sigemptyset(&blocked);
        sigaddset(&blocked, SIGUSR2);
        sigprocmask(SIG_BLOCK, &blocked, NULL);
        signal(SIGHUP, SIG_IGN);
        signal(SIGCHLD, SIG_IGN);
        struct launch *launch;
        struct signals *signals;
        if (!launched)
            execvp(command[0], command);
        _exit(launch_start(command, environ, &launch) || signals_open(launch, NULL, &signals) ||
              finish(launch));
    }
    int status;
    assert_int_equal(waitpid(parent, &status, 0), parent);
    struct buffer output = {0};
    assert_ok(file_read(path, MIB, &output));
    unlink(path);
    assert_int_equal(status, 0);
    assert_true(output.size > 0);
    return buffer_text(&output);
}

static void signals_limits_descriptors_and_group_are_as_without_us(void **state)
{
    (void)state;
    char *const *commands[] = {
        COMMAND("grep", "-E", "^(Sig(Blk|Ign)|NSpgid|NSsid|Umask|Max )", "/proc/self/status",
                "/proc/self/limits"),
        COMMAND("ls", "/proc/self/fd"),
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        AUTO_FREE char *direct = output_of(commands[i], false);
        AUTO_FREE char *launched = output_of(commands[i], true);
        assert_string_equal(launched, direct);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_status_is_the_commands),
        cmocka_unit_test(a_command_that_cannot_run_fails_as_with_env),
        cmocka_unit_test(a_bare_script_is_found_in_the_commands_own_path),
        cmocka_unit_test(a_child_that_was_never_released_never_runs),
        cmocka_unit_test(an_orphan_stays_our_descendant),
        cmocka_unit_test(signals_limits_descriptors_and_group_are_as_without_us),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
