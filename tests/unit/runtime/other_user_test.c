/* What root opens on the word of another user's process. The target is a child that waits. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/php/shared_map.h"
#include "target/file_view.h"
#include "target/images.h"
#include "testing.h"

#define NOBODY 65534
#define PROGRAM_LIMIT (256 * MIB)

struct scene {
    char *secret; /* an ELF file that only root may read, named like a perf map */
    pid_t child;
    struct process process;
};

static int set_up(void **state)
{
    struct scene *scene = allocate_zeroed(1, sizeof *scene);
    scene->secret = text_format("/tmp/perf-%d.map-XXXXXX", getpid());
    scene->process.root = -1;
    *state = scene;
    AUTO_CLOSE int file = mkstemp(scene->secret);
    CLEANUP(buffer_free) struct buffer program = {0};
    assert_ok(file_read("/bin/true", PROGRAM_LIMIT, &program));
    return !file_write_all(file, program.bytes, program.size);
}

static void end_target(struct scene *scene)
{
    if (scene->child > 0 && kill(scene->child, SIGKILL) == 0)
        waitpid(scene->child, NULL, 0);
    process_free(&scene->process);
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    end_target(scene);
    unlink(scene->secret);
    free(scene->secret);
    free(scene);
    return 0;
}

/* The target has the secret open with `flags`. */
static void start_target(struct scene *scene, uid_t real, uid_t effective, int flags)
{
    if (geteuid() != 0)
        skip();
    end_target(scene);
    scene->child = fork();
    if (scene->child == 0) {
        if (open(scene->secret, flags) >= 0 && setresuid(real, effective, effective) == 0 &&
            prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
            raise(SIGSTOP);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    waitpid(scene->child, &status, WUNTRACED);
    assert_true(WIFSTOPPED(status));
    process_init(&scene->process, scene->child, NULL);
}

static bool source_opens(const struct process *process, const char *path)
{
    struct file_view view = file_view_of(process);
    AUTO_CLOSE int descriptor = file_view_open(&view, path);
    return descriptor >= 0;
}

static void a_set_user_id_program_lends_no_rights_to_the_one_before_it(void **state)
{
    struct scene *scene = *state;
    start_target(scene, NOBODY, 0, O_PATH);
    assert_false(source_opens(&scene->process, scene->secret));

    /* As sudo does, this one has made root its real user too. */
    CLEANUP(process_free) struct process earlier;
    process_init(&earlier, scene->child, NULL);
    start_target(scene, 0, 0, O_PATH);
    assert_true(source_opens(&scene->process, scene->secret));
    CLEANUP(process_free) struct process later;
    process_init(&later, scene->child, &earlier);
    assert_false(source_opens(&later, scene->secret));
}

static bool binary_opens(struct scene *scene, dev_t device, ino_t inode)
{
    CLEANUP(images_free) struct images images = {0};
    struct raw_mapping raw = {.device = device, .inode = inode, .path = scene->secret};
    images_resolve(&images, &scene->process, &raw);
    return images.all.items[0]->binary != NULL;
}

static void an_inode_alone_opens_only_what_the_process_could_read(void **state)
{
    struct scene *scene = *state;
    start_target(scene, NOBODY, NOBODY, O_PATH);
    struct stat status;
    assert_int_equal(stat(scene->secret, &status), 0);
    assert_true(binary_opens(scene, status.st_dev, status.st_ino));
    assert_false(binary_opens(scene, status.st_dev + 1, status.st_ino));
    chmod(scene->secret, S_IRUSR | S_IRGRP | S_IROTH);
    assert_true(binary_opens(scene, status.st_dev + 1, status.st_ino));
}

static bool shared_map_opens(struct scene *scene, int flags)
{
    start_target(scene, NOBODY, NOBODY, flags);
    CLEANUP(php_shared_map_close) struct php_shared_map map;
    php_shared_map_open(&map, &scene->process);
    return map.descriptor >= 0;
}

static void a_map_of_roots_is_read_only_for_a_process_that_writes_it(void **state)
{
    assert_false(shared_map_opens(*state, O_PATH));
    assert_true(shared_map_opens(*state, O_WRONLY));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_set_user_id_program_lends_no_rights_to_the_one_before_it),
        TEST(an_inode_alone_opens_only_what_the_process_could_read),
        TEST(a_map_of_roots_is_read_only_for_a_process_that_writes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
