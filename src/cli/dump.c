#include "cli/commands.h"
#include "cli/reading.h"
#include "output/stream.h"
#include "trace/describe.h"

static struct error *dump_file(const char *path)
{
    struct trace_reader *reader;
    TRY(trace_reader_open(path, &reader));
    CLEANUP(buffer_free) struct buffer line = {0};
    struct record record;
    while (!ferror(stdout) && trace_reader_next(reader, &record)) {
        line.size = 0;
        record_describe(&record, &line);
        puts(buffer_text(&line));
    }
    struct trace_health health;
    struct error *error = NULL;
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        error = trace_reader_finish(reader, &health);
        if (!error)
            trace_health_warn(&health, path);
    }
    trace_reader_free(reader);
    return error;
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
