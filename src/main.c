#include <fcntl.h>
#include <unistd.h>

#include "cli/commands.h"

/*
 * A file that we open must not take the number of a closed standard stream, or messages would land
 * in it. The stand-in fails as the closed stream would, and a launched program finds it closed.
 */
static void hold_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
    }
}

int main(int count, char **words)
{
    hold_closed_streams();
    return commands_run(count > 0 ? words + 1 : words);
}
