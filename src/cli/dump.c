#include "cli/commands.h"
#include "cli/reading.h"
#include "import/import.h"
#include "output/stream.h"
#include "perf_data/perf_data.h"
#include "trace/describe.h"

static struct error *print_record(void *line, const struct record *record)
{
    ((struct buffer *)line)->size = 0;
    record_describe(record, line);
    puts(buffer_text(line));
    return ferror(stdout) ? error_new("cannot write") : NULL;
}

/* `stream_finish` knows what to say of a write that failed. */
static struct error *dump_file(const char *path)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    struct trace_health health;
    struct error *error = import_records_with(&perf_data_importer, path,
                                              (struct record_sink){print_record, &line}, &health);
    if (!ferror(stdout))
        return error;
    error_free(error);
    return NULL;
}

static int run_dump(char **words)
{
    struct error *error = command_parse(&dump_command, words, NULL);
    if (error)
        return command_wrong_call(&dump_command, error);
    reading_expect_write_failures();
    for (char *const *file = reading_files(words); *file && !error && !ferror(stdout); file++)
        error = dump_file(*file);
    return command_finish(error ? error : stream_finish(stdout, "the records"));
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Print every record of a recording, one a line",
    .usages = (const char *const[]){"[FILE...]", NULL},
    .description = "FILE is " USUAL_RECORDING " by default, and - is standard input.",
    .groups = (const struct option_group[]){{0}},
    .examples =
        (const struct command_example[]){
            {"dump | grep '^code '", "Every piece of code that the recording knows"},
            {0},
        },
    .run = run_dump,
};
