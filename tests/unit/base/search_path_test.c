#include "base/search_path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "testing.h"

/* `tool` is a folder in `first`, a plain file in `second`, and a link to `real` in this one. */
static char folder[] = "/tmp/jitsight-path-XXXXXX";

static int make_folder(void **unused)
{
    (void)unused;
    return !mkdtemp(folder) || chdir(folder) || mkdir("first", 0700) || mkdir("first/tool", 0700) ||
           mkdir("second", 0700) || close(creat("second/tool", 0600)) ||
           close(creat("real", 0700)) || symlink("real", "tool");
}

static int remove_folder(void **unused)
{
    (void)unused;
    return unlink("tool") || unlink("real") || unlink("second/tool") || rmdir("second") ||
           rmdir("first/tool") || rmdir("first") || rmdir(folder);
}

static void only_a_file_that_can_be_run_is_found(void **state)
{
    (void)state;
    setenv("PATH", "first:second", 1);
    assert_false(search_path_has("tool"));
    assert_false(search_path_has("first/tool"));
    assert_true(search_path_has("./tool"));
}

static void an_empty_entry_is_the_working_folder_and_links_are_resolved(void **state)
{
    (void)state;
    setenv("PATH", "first:second:", 1);
    AUTO_FREE char *path = search_path_find("tool");
    assert_non_null(path);
    assert_true(text_ends_with(path, "/real"));
}

static void without_the_variable_the_usual_folders_are_searched(void **state)
{
    (void)state;
    unsetenv("PATH");
    assert_true(search_path_has("sh"));
    assert_false(search_path_has("tool"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_file_that_can_be_run_is_found),
        cmocka_unit_test(an_empty_entry_is_the_working_folder_and_links_are_resolved),
        cmocka_unit_test(without_the_variable_the_usual_folders_are_searched),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
