#include "cli/record_summary.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cli/reading.h"
#include "output/summary.h"

/* A pipe or a device cannot be read back. */
struct error *record_summary_print(const char *output)
{
    /* The terminal's echo of Ctrl-C, or the program's last words, may have left a line open. */
    if (isatty(STDERR_FILENO))
        fputc('\n', stderr);
    struct stat status;
    if (stat(output, &status) == 0 && !S_ISREG(status.st_mode)) {
        warn_user("the recording went to '%s', which is no file, so there is no summary.", output);
        return NULL;
    }
    CLEANUP(profile_free) struct profile profile;
    TRY(reading_load_one(output, &(struct query){0}, &profile));
    return summary_print(stderr, &profile, output);
}
