#include "runtime/jsc/launch.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/jsc/version.h"

#define FIRST_MINOR_WITH_SWITCH 50
#define LEAST_ROOM (256 * MIB)
#define FILE_HEAD_BYTES (256 * KIB)
#define PROGRAM_WORDS 2 /* a program, or an interpreter and its script */

static bool user_has_chosen(const struct launch_plan *plan)
{
    for (char *const *word = plan->command; *word; word++)
        if (strstr(*word, "useJITDump") || strstr(*word, "jitDumpDirectory"))
            return true;
    return getenv(JSC_SWITCH) || getenv("JSC_jitDumpDirectory");
}

struct mentions {
    bool of_vm;
    bool of_bun;
};

static void see_text(struct mentions *mentions, const char *text, size_t size)
{
    mentions->of_vm |= text_has_word(text, size, "jsc");
    mentions->of_bun |= text_has_word(text, size, "bun:jsc");
}

/* A script that runs it, or a program that links it. */
static void see_file(struct mentions *mentions, const char *path)
{
    AUTO_CLOSE int descriptor = file_open_regular(-1, path, 0);
    if (descriptor < 0)
        return;
    AUTO_FREE char *head = allocate_zeroed(FILE_HEAD_BYTES, 1);
    file_read_at(descriptor, 0, head, FILE_HEAD_BYTES);
    mentions->of_vm |= text_has_word(head, FILE_HEAD_BYTES, "libjavascriptcoregtk");
    see_text(mentions, head, strnlen(head, FILE_HEAD_BYTES));
}

/*
 * With the switch, the VM aborts where it cannot write /tmp, and other builds complain. So it is
 * kept from whatever WebKit an unrelated program may start. Bun, whose scripts import "bun:jsc",
 * obeys it too, and would leave its dump behind.
 */
static bool command_shows_vm(char *const *command)
{
    const char *program = path_basename(command[0]);
    if (strcmp(program, "jsc") == 0)
        return true;
    struct mentions mentions = {.of_bun = strcmp(program, "bun") == 0};
    for (size_t i = 0; command[i]; i++) {
        see_text(&mentions, command[i], strlen(command[i]));
        if (i < PROGRAM_WORDS)
            see_file(&mentions, command[i]);
    }
    return mentions.of_vm && !mentions.of_bun;
}

static bool has_room_for_dump(void)
{
    struct statvfs space;
    struct rlimit limit;
    return access("/tmp", W_OK) == 0 && statvfs("/tmp", &space) == 0 &&
           (uint64_t)space.f_bavail * space.f_frsize >= LEAST_ROOM &&
           getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

/* Takes the descriptor. */
static bool knows_switch(int descriptor, const char *path)
{
    struct binary *binary;
    struct error *error = binary_open(descriptor, path, -1, &binary);
    if (error) {
        error_free(error);
        return false;
    }
    struct jsc_version version;
    bool knows = jsc_read_version(binary, &version) &&
                 (version.major > 2 || version.minor >= FIRST_MINOR_WITH_SWITCH);
    binary_release(binary);
    return knows;
}

static bool system_has_only_new_releases(void)
{
    static const char *const folders[] = {"/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"};
    static const char *const interfaces[] = {"4.0.so.18", "4.1.so.0", "6.0.so.1"};
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        for (size_t j = 0; j < COUNT_OF(interfaces); j++) {
            AUTO_FREE char *path =
                text_format("%s/libjavascriptcoregtk-%s", folders[i], interfaces[j]);
            int descriptor = file_open_regular(-1, path, 0);
            if (descriptor >= 0 && !knows_switch(descriptor, path))
                return false;
            has_any |= descriptor >= 0;
        }
    }
    return has_any;
}

void jsc_prepare_launch(struct launch_plan *plan)
{
    if (!user_has_chosen(plan) && command_shows_vm(plan->command) &&
        system_has_only_new_releases() && has_room_for_dump())
        launch_plan_set(plan, JSC_SWITCH, "1");
}

bool jsc_launch_asked_for_dump(const struct launch_plan *plan)
{
    if (!plan || user_has_chosen(plan))
        return false;
    for (char *const *variable = plan->environment.items; *variable; variable++)
        if (text_starts_with(*variable, JSC_SWITCH "="))
            return true;
    return false;
}
