#include "small_parsers.h"

#include <sys/mman.h>

#include "base/file.h"
#include "base/units.h"
#include "binary/kernel_symbols.h"
#include "cli/command.h"
#include "cli/trace_option.h"
#include "fuzz.h"
#include "made_vm.h"
#include "query/diff/stable_name.h"
#include "query/query.h"
#include "runtime/hotspot/kotlin_lines.h"
#include "runtime/jsc/version.h"
#include "runtime/mono/version.h"
#include "runtime/node/build.h"
#include "runtime/node/hostile_option.h"
#include "runtime/node/option_files.h"
#include "runtime/python/layout.h"
#include "runtime/version_text.h"
#include "sampler/system_call.h"
#include "serve/guard.h"

#define WORD_LIMIT 16
#define KERNEL_START UINT64_C(0xffffffff81000000)

/* Each export is at the input's start, but for Python's table, which is a word on. */
void fuzz_read_binary_facts(struct cursor in)
{
    static const char *const names[] = {"_PyRuntime",
                                        "Py_Version",
                                        "jsc_get_major_version",
                                        "jsc_get_minor_version",
                                        "jsc_get_micro_version",
                                        "mono_get_runtime_build_info",
                                        "napi_get_node_version",
                                        "_ZN2v82V810GetVersionEv",
                                        "v8dbg_SmiShiftSize"};
    struct made_export exports[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        exports[i] = (struct made_export){names[i], FUZZ_CONTENTS + (i ? 0 : 8), in.left};
    struct binary *binary = fuzz_make_binary(exports, COUNT_OF(exports), in, cursor_over("", 1));
    char version[32] = "";
    struct node_build build;
    layout_find(binary, &(struct layout){0}, &(uint64_t){0});
    jsc_read_version(binary, &(struct jsc_version){0});
    mono_read_version(binary, version, sizeof version);
    version_text_find(binary, ".rodata", "LuaJIT ", version, sizeof version);
    fuzz_use_text(version);
    FUZZ_CHECK(node_build_read(binary, &build));
    node_build_version(&build, version, sizeof version);
    binary_release(binary);
}

/* Each has an allocation of its own, so that a read beyond it is seen. The list ends with NULL. */
struct words {
    char *all[WORD_LIMIT + 1];
};

static struct words split(struct cursor in)
{
    struct words words = {0};
    for (size_t i = 0; i < WORD_LIMIT && in.left; i++) {
        size_t length = strnlen((const char *)in.at, in.left);
        words.all[i] = text_copy_n((const char *)in.at, length);
        cursor_skip(&in, length + 1);
    }
    return words;
}

static void words_free(struct words *words)
{
    for (size_t i = 0; i < WORD_LIMIT; i++)
        free(words->all[i]);
}

static struct error *take_value(void *request, const char *value)
{
    uint64_t number;
    if (!value)
        return NULL;
    error_free(units_parse_count(value, 1, UINT32_MAX, &number));
    error_free(units_parse_time(value, &number));
    error_free(units_parse_size(value, &number));
    error_free(time_range_parse(value, &(struct time_range){0}));
    error_free(option_pid(value, &(pid_t){0}));
    error_free(trace_option_parse(value, request));
    return NULL;
}

void fuzz_read_options(struct cursor in)
{
    static const struct command_option options[] = {
        {"value", 'v', "TEXT", "", take_value}, {"flag", 'f', NULL, "", take_value}, {0}};
    static const struct option_group groups[] = {{"", options, 0}, {0}};
    const struct command command = {"made", .groups = groups, .runs_program = in.left % 2};
    CLEANUP(words_free) struct words words = split(in);
    struct words operands = words;
    struct trace_request request = {0};
    command_asks_help(&command, words.all);
    error_free(command_parse(&command, operands.all, &request));
    free((char *)request.call_pattern);
}

void fuzz_read_credentials(struct cursor in)
{
    struct guard guard = {{0}};
    memset(guard.token, 'a', sizeof guard.token - 1);
    CLEANUP(words_free) struct words words = split(in);
    struct credentials given = {words.all[0], words.all[3], words.all[1], words.all[2],
                                in.left % 2};
    if (guard_refusal(&guard, &given))
        return;
    FUZZ_CHECK(strcmp(given.header_token, guard.token) == 0 ||
               (given.is_for_page && strcmp(given.url_token, guard.token) == 0));
}

void fuzz_read_unstable_name(struct cursor in)
{
    CLEANUP(words_free) struct words words = split(in);
    for (char **name = words.all; *name; name++) {
        AUTO_FREE char *text = stable_text(*name);
        AUTO_FREE char *stem = stable_stem(*name, &(uint64_t){0});
        const char *file;
        fuzz_use_text(text);
        stable_stem_is_unnamed(stem);
        if (name_cut_position(*name, &file, &(uint32_t){0}, &(uint32_t){0}))
            fuzz_use_text(file);
    }
}

void fuzz_read_kernel_lists(struct cursor in)
{
    CLEANUP(words_free) struct words words = split(in);
    struct system_call call;
    if (words.all[0] && system_call_parse(words.all[0], &call))
        fuzz_use_text(system_call_name(call.number, in.left % 2 ? 4 : 8));
    AUTO_CLOSE int file = memfd_create("kallsyms", MFD_CLOEXEC);
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", file);
    struct kernel_symbols *symbols = NULL;
    FUZZ_CHECK(file_write_all(file, in.at, in.left));
    error_free(kernel_symbols_load(path, &symbols));
    for (uint64_t offset = 1; symbols && offset; offset <<= 4)
        fuzz_use_text(kernel_symbols_find(symbols, KERNEL_START + offset, &(struct symbol){0}));
    kernel_symbols_free(symbols);
}

void fuzz_read_source_map(struct cursor in)
{
    struct code_line entry = {.line = cursor_u32(&in)};
    uint32_t line = entry.line;
    AUTO_FREE char *map = text_copy_n((const char *)in.at, in.left);
    kotlin_map_apply(map, &entry, 1);
    FUZZ_CHECK(entry.line <= line);
}

void fuzz_read_node_options(struct cursor in)
{
    AUTO_CLOSE int file = memfd_create("options", MFD_CLOEXEC);
    FUZZ_CHECK(file_write_all(file, in.at, in.left));
    AUTO_FREE char *variables = text_format("--env-file=/proc/self/fd/%d", file);
    AUTO_FREE char *settings = text_format("--experimental-config-file=/proc/self/fd/%d", file);
    struct option_files files = option_files_read((char *[]){"node", variables, NULL}, false);
    FUZZ_CHECK(!files.has_unread_one && (files.give_options || !files.hostile_option));
    FUZZ_CHECK(option_files_read((char *[]){"node", settings, NULL}, true).give_options);

    /* Without a slash, it names no file outside the current folder. */
    AUTO_FREE char *line = text_copy_n((const char *)in.at, in.left);
    for (char *slash = line; (slash = strchr(slash, '/'));)
        *slash = '_';
    node_hostile_option_in(line);
    option_files_read((char *[]){"sh", line, NULL}, in.left % 2);
}
