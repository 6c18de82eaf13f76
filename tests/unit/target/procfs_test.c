#include "testing.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/memory.h"
#include "target/procfs.h"

struct search {
    const void *address;
    char *path;
};

static void keep_path(void *context, const struct raw_mapping *mapping, const char *rights)
{
    (void)rights;
    struct search *search = context;
    if (!search->path && (uintptr_t)search->address - mapping->start < mapping->size)
        search->path = text_copy(mapping->path);
}

static char *path_at(pid_t pid, const void *address)
{
    struct search search = {address, NULL};
    assert_true(procfs_all_mappings(pid, keep_path, &search));
    assert_non_null(search.path);
    return search.path;
}

static void a_path_keeps_its_spaces_and_line_ends(void **state)
{
    (void)state;
    AUTO_CLOSE int file = memfd_create(" a  b\n\nc\\d", 0);
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0);
    AUTO_FREE char *path = path_at(getpid(), page);
    assert_string_equal(path, "/memfd: a  b\n\nc\\d (deleted)");
    munmap(page, 1);
}

static void *idle(void *nothing)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pause();
    return nothing;
}

static pid_t start_without_first_thread(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, idle, NULL);
        syscall(SYS_exit, 0);
    }
    for (struct task_stat stat; procfs_stat(pid, pid, &stat) && !stat.ended;)
        usleep(1000);
    return pid;
}

static void a_process_is_read_after_its_first_thread_has_ended(void **state)
{
    (void)state;
    static const char word[] = "still here";
    /* Some kernels count a few resident pages as none. */
    static volatile char ballast[1 << 22];
    memset((char *)ballast, 1, sizeof ballast);
    pid_t pid = start_without_first_thread();
    struct memory memory = memory_of_process(pid);
    char copy[sizeof word];
    assert_true(memory_read(&memory, (uintptr_t)word, copy, sizeof copy));
    assert_string_equal(copy, word);
    AUTO_FREE char *path = path_at(pid, word);
    assert_non_null(strstr(path, "procfs_test"));
    AUTO_FREE char *command = procfs_command(pid);
    assert_non_null(command);
    assert_int_not_equal(procfs_resident_bytes(pid), 0);
    int root;
    assert_true(procfs_open_root(pid, &root));

    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    assert_false(memory_read(&memory, (uintptr_t)word, copy, sizeof copy));
    assert_false(memory.denied);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_keeps_its_spaces_and_line_ends),
        cmocka_unit_test(a_process_is_read_after_its_first_thread_has_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
