/* Usage: write_reference FOLDER. The build runs it; it is not installed. */
#include <errno.h>
#include <unistd.h>

#include "cli/destination.h"
#include "reference.h"

static struct error *write_all(const char *folder)
{
    static const struct {
        const char *name;
        void (*write)(FILE *out);
    } files[] = {
        {"man1/jitsight.1", manual_write_overview},
        {"jitsight.bash", bash_write_completion},
        {"jitsight.fish", fish_write_completion},
        {"_jitsight", zsh_write_completion},
    };
    if (chdir(folder) != 0)
        return error_from_errno(errno, "cannot enter '%s'", folder);
    FILE *out;
    for (const struct command *const *command = commands; *command; command++) {
        AUTO_FREE char *name = text_format("man1/jitsight-%s.1", (*command)->name);
        TRY(destination_open(name, &out));
        manual_write_command(out, *command);
        TRY(destination_close(name, out));
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        TRY(destination_open(files[i].name, &out));
        files[i].write(out);
        TRY(destination_close(files[i].name, out));
    }
    return NULL;
}

int main(int count, char **words)
{
    return command_finish(count == 2 ? write_all(words[1]) : error_new("name one folder"));
}
