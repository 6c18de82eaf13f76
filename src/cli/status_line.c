#include "cli/status_line.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define WHOLE_SCREEN_SCROLLS "\033[r"
/* Down a row, scrolling if that is needed, and up again: the cursor is then not on the last row. */
#define MAKE_ROOM "\033D\033[A"
#define TO_LAST_ROW "\033[9999;1H"
#define PLAIN "\033[m"
#define ERASE_ROW "\033[2K"
#define ERASE_BELOW "\033[J"

#define FEWEST_ROWS 4
#define FEWEST_COLUMNS 20

/* There is one terminal, and a signal handler must reach this. 0 while the line is hidden. */
static volatile sig_atomic_t rows_when_drawn;

static bool in_foreground(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static bool belongs_on_terminal(struct winsize *size)
{
    const char *kind = getenv("TERM");
    struct termios mode;
    return kind && *kind && strcmp(kind, "dumb") != 0 && in_foreground() &&
           tcgetattr(STDERR_FILENO, &mode) == 0 && mode.c_lflag & ICANON &&
           ioctl(STDERR_FILENO, TIOCGWINSZ, size) == 0 && size->ws_row >= FEWEST_ROWS &&
           size->ws_col >= FEWEST_COLUMNS;
}

/* After Ctrl-S a write would block the recorder, and samples would be lost. */
static bool terminal_takes_output(void)
{
    struct pollfd terminal = {.fd = STDERR_FILENO, .events = POLLOUT};
    return poll(&terminal, 1, 0) == 1 && terminal.revents == POLLOUT;
}

void status_line_hide(void)
{
    static const char erase[] =
        SAVE_CURSOR WHOLE_SCREEN_SCROLLS TO_LAST_ROW PLAIN ERASE_ROW RESTORE_CURSOR;
    if (rows_when_drawn)
        file_write_all(STDERR_FILENO, erase, sizeof erase - 1);
    rows_when_drawn = 0;
}

/* The shell gets the whole screen back. The handler has been reset, so this stops us. */
static void hide_and_stop(int number)
{
    int saved = errno;
    status_line_hide();
    raise(number);
    errno = saved;
}

static void watch_for_stop(void)
{
    struct sigaction action;
    if (sigaction(SIGTSTP, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_handler = hide_and_stop,
                                .sa_flags = SA_RESETHAND | SA_NODEFER | SA_RESTART};
    sigaction(SIGTSTP, &action, NULL);
}

/* All in one write, which the kernel does not mix with the program's. */
static void draw(const char *text, const struct winsize *size)
{
    /* A resized terminal has dropped the region, and left the old line somewhere below the cursor.
     */
    bool resized = rows_when_drawn && rows_when_drawn != size->ws_row;
    const char *colour = getenv("NO_COLOR") ? "" : "\033[2m";
    AUTO_FREE char *sequence =
        text_format(SAVE_CURSOR WHOLE_SCREEN_SCROLLS RESTORE_CURSOR
                    "%s" MAKE_ROOM SAVE_CURSOR "\033[1;%dr" TO_LAST_ROW PLAIN ERASE_ROW
                    "%s%.*s" PLAIN RESTORE_CURSOR,
                    resized ? ERASE_BELOW : "", size->ws_row - 1, colour, size->ws_col - 1, text);
    rows_when_drawn = size->ws_row;
    file_write_all(STDERR_FILENO, sequence, strlen(sequence));
}

void status_line_show(const char *text)
{
    struct winsize size;
    if (!terminal_takes_output())
        return;
    if (!belongs_on_terminal(&size)) {
        status_line_hide();
        return;
    }
    watch_for_stop();
    draw(text, &size);
}
