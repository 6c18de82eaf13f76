#include "serve/browser.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/search_path.h"

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool browser_is_at_hand(void)
{
    return setting("DISPLAY") || setting("WAYLAND_DISPLAY") || setting("BROWSER");
}

/* Any user can read a command line, so the token goes through a file that only we can. */
static bool write_signpost(const char *path, const char *url)
{
    AUTO_FREE char *page = text_format("<!doctype html><title>jitsight</title>"
                                       "<meta http-equiv=\"refresh\" content=\"0;url=%s\">"
                                       "<a href=\"%s\">Open jitsight</a>\n",
                                       url, url);
    AUTO_CLOSE int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return file >= 0 && file_write_all(file, page, strlen(page));
}

/* A grandchild in its own session, which neither Ctrl-C nor our end takes along. */
_Noreturn static void detach(const char *program, const char *path, const sigset_t *mask)
{
    if (setsid() >= 0 && fork() == 0) {
        int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            dup2(nothing, stream);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execlp(program, program, path, NULL);
    }
    _exit(0);
}

bool browser_open(const char *url, const char *scratch, const sigset_t *mask)
{
    const char *named = setting("BROWSER");
    const char *program = named && search_path_has(named) ? named : "xdg-open";
    if (!scratch || !search_path_has(program))
        return false;
    AUTO_FREE char *path = text_format("%s/open.html", scratch);
    pid_t child = write_signpost(path, url) ? fork() : -1;
    if (child == 0)
        detach(program, path, mask);
    return child > 0 && waitpid(child, NULL, 0) == child;
}

void browser_explain_tunnel(uint16_t port)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const struct passwd *user = getpwuid(getuid());
    warn_user("from another machine, first run: ssh -N -L %u:127.0.0.1:%u %s%s%s", port, port,
              user ? user->pw_name : "", user ? "@" : "", *host ? host : "HOST");
}
