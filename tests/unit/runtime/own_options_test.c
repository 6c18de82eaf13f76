/* What a launch adds for a VM must leave the user's own options in force. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "runtime/firefox/firefox.h"
#include "runtime/hotspot/agent_launch.h"
#include "runtime/jsc/launch.h"
#include "runtime/mono/launch.h"
#include "runtime/node/launch.h"
#include "testing.h"

#define PLAN CLEANUP(launch_plan_free) struct launch_plan
#define COMMAND(...) ((char *[]){__VA_ARGS__, NULL})

/* A folder, or a file with its text. */
static const char *const files[][2] = {
    {"node", NULL},
    {"jvm", NULL},
    {"mono", NULL},
    {"mono/" MONO_MODULE_FILE, ""},
    {"node/preload.cjs", ""},
    {"jvm/libjitsight-jvm.so", ""},
    {"plain.env", "PORT=80\n# NODE_OPTIONS=--inspect\nOLD_NODE_OPTIONS=--inspect\n"},
    {"heap.env", "PORT=80\nNODE_OPTIONS=-r ./user-permissions.js\nHINT=no --permission\n"},
    {"locked.env", "NODE_OPTIONS=\nexport NODE_OPTIONS = '--no-warnings\n --permission'\n"},
    {"node.config.json", "{\"permission\": {}}"},
    {"package.json", "{\"scripts\": {\"start\": \"node --env-file=heap.env app.js\"}}"},
};

static int make_files(void **state)
{
    char *folder = *state = text_copy("/tmp/jitsight-options-XXXXXX");
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        FILE *file = files[i][1] ? fopen(files[i][0], "w") : NULL;
        assert_true(file ? fputs(files[i][1], file) >= 0 && fclose(file) == 0
                         : mkdir(files[i][0], S_IRWXU) == 0);
    }
    return unsetenv("NODE_OPTIONS") | unsetenv("MOZ_PROFILER_SHUTDOWN");
}

static int remove_files(void **state)
{
    AUTO_FREE char *folder = *state;
    for (size_t i = COUNT_OF(files); i--;)
        assert_int_equal(remove(files[i][0]), 0);
    return rmdir(folder);
}

static struct launch_plan prepare(void (*prepare_launch)(struct launch_plan *plan),
                                  char *const *command)
{
    static const struct trace_options tracing = {.request.kinds = ACTIVITY_BIT(ACTIVITY_THROW)};
    struct launch_plan plan;
    launch_plan_init(&plan, command);
    plan.agent_directory = plan.scratch_directory = ".";
    plan.tracing = &tracing;
    plan.can_import = true;
    prepare_launch(&plan);
    return plan;
}

static bool has_variable(const struct launch_plan *plan, const char *part)
{
    for (char *const *variable = plan->environment.items; *variable; variable++) {
        if (strstr(*variable, part))
            return true;
    }
    return false;
}

static void a_file_without_options_changes_nothing(void **state)
{
    (void)state;
    PLAN plan = prepare(node_prepare_launch,
                        COMMAND("sh", "-c", "node --env-file=plain.env --env-file-if-exists=a a",
                                "--env-file=/dev/null"));
    assert_true(has_variable(&plan, "NODE_OPTIONS=--require=./node/preload.cjs"));
}

static void options_in_a_file_put_the_hook_on_the_command_line(void **state)
{
    (void)state;
    PLAN plan = prepare(node_prepare_launch, COMMAND("/bin/node", "--env-file", "heap.env"));
    assert_false(has_variable(&plan, "NODE_OPTIONS"));
    assert_string_equal(plan.command[1], "--require=./node/preload.cjs");
}

static void the_hook_is_left_out_where_it_would_cost_options_or_the_start(void **state)
{
    (void)state;
    char *const *const commands[] = {
        COMMAND("sh", "-c", "node --env-file 'heap.env' app.js"),
        COMMAND("/bin/node", "--env-file=/dev/zero"),
        COMMAND("/bin/node", "--env-file=locked.env"),
        COMMAND("npm", "start"),
        COMMAND("node", "--run", "start"),
        COMMAND("node", "--experimental-default-config-file"),
        COMMAND("node", "--experimental-sea-config", "sea.json"),
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        PLAN plan = prepare(node_prepare_launch, commands[i]);
        assert_false(has_variable(&plan, "NODE_OPTIONS"));
        assert_ptr_equal(plan.command, commands[i]);
        assert_int_equal(plan.notes.count, 1);
    }
}

static void a_folder_is_no_file_of_options(void **state)
{
    (void)state;
    PLAN plan = prepare(node_prepare_launch, COMMAND("/bin/node", "a.js", "--env-file", "jvm"));
    assert_int_equal(plan.notes.count, 0);
}

static void the_users_variable_overrides_an_env_file_but_no_configuration(void **state)
{
    (void)state;
    setenv("NODE_OPTIONS", "--no-warnings", true);
    PLAN overridden = prepare(
        node_prepare_launch, COMMAND("/bin/node", "--env-file=locked.env", "--env-file=/dev/zero"));
    PLAN unread =
        prepare(node_prepare_launch, COMMAND("node", "--experimental-config-file=/dev/zero"));
    unsetenv("NODE_OPTIONS");
    assert_true(has_variable(&overridden, "preload.cjs --no-warnings"));
    assert_false(has_variable(&unread, "preload.cjs"));
}

static void the_agent_does_not_make_a_variable_too_long_for_jdk_8(void **state)
{
    (void)state;
    for (int length = 900; length <= 1100; length += 100) {
        AUTO_FREE char *own = text_format("-Da=%0*d", length, 0);
        setenv("JAVA_TOOL_OPTIONS", own, true);
        PLAN plan = prepare(agent_prepare_launch, COMMAND("mvn"));
        assert_int_equal(has_variable(&plan, "-agentpath"), length != 1000);
        assert_int_equal(plan.notes.count, length == 1000);
    }
}

static void bun_is_not_made_to_leave_a_jitdump(void **state)
{
    (void)state;
    struct launch_plan plain = prepare(jsc_prepare_launch, COMMAND("jsc", "a.js"));
    bool has_webkit = has_variable(&plain, JSC_SWITCH);
    launch_plan_free(&plain);
    if (!has_webkit)
        skip();
    PLAN mention = prepare(jsc_prepare_launch, COMMAND("env", "jsc", "bun/a.js"));
    assert_true(has_variable(&mention, JSC_SWITCH));
    PLAN named = prepare(jsc_prepare_launch, COMMAND("bun", "jsc.js"));
    assert_false(has_variable(&named, JSC_SWITCH));
    PLAN import = prepare(jsc_prepare_launch, COMMAND("env", "bun", "-e", "import 'bun:jsc'"));
    assert_false(has_variable(&import, JSC_SWITCH));
}

static void only_one_character_switches_firefoxs_profiler_off(void **state)
{
    (void)state;
    setenv("MOZ_PROFILER_STARTUP", "n", true);
    PLAN off = prepare(firefox_runtime.prepare_launch, COMMAND("firefox"));
    assert_null(off.import.path);
    setenv("MOZ_PROFILER_STARTUP", "no", true);
    PLAN on = prepare(firefox_runtime.prepare_launch, COMMAND("firefox"));
    assert_non_null(on.import.path);
}

static void deno_gets_no_library_path(void **state)
{
    (void)state;
    PLAN shell = prepare(mono_prepare_launch, COMMAND("sh", "run"));
    assert_true(has_variable(&shell, "./mono"));
    PLAN deno = prepare(mono_prepare_launch, COMMAND("sh", "-c", "cd a && /bin/deno run"));
    assert_false(has_variable(&deno, "./mono"));
    PLAN mono = prepare(mono_prepare_launch, COMMAND("mono", "Tool.exe", "src/deno"));
    assert_true(has_variable(&mono, "./mono"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_without_options_changes_nothing),
        cmocka_unit_test(options_in_a_file_put_the_hook_on_the_command_line),
        cmocka_unit_test(the_hook_is_left_out_where_it_would_cost_options_or_the_start),
        cmocka_unit_test(a_folder_is_no_file_of_options),
        cmocka_unit_test(the_users_variable_overrides_an_env_file_but_no_configuration),
        cmocka_unit_test(the_agent_does_not_make_a_variable_too_long_for_jdk_8),
        cmocka_unit_test(bun_is_not_made_to_leave_a_jitdump),
        cmocka_unit_test(deno_gets_no_library_path),
        cmocka_unit_test(only_one_character_switches_firefoxs_profiler_off),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
