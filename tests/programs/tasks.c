/* Plain work, in threads and processes. Times are seconds of CPU. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "steps.h"

#define PAGE_BYTES 4096

static FRAME void first(char **seconds)
{
    burn_seconds(atof(*seconds));
}

static FRAME void second(char **seconds)
{
    burn_seconds(atof(*seconds));
}

static FRAME void in_thread(double seconds)
{
    burn_seconds(seconds);
}

static void *thread_main(void *name_and_seconds)
{
    char **arguments = name_and_seconds;
    pthread_setname_np(pthread_self(), arguments[0]);
    in_thread(atof(arguments[1]));
    return NULL;
}

static void start_thread(char **name_and_seconds)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, thread_main, name_and_seconds) == 0, "thread");
}

static void *idle_main(void *none)
{
    pause();
    return none;
}

static void start_idler(char **none)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, idle_main, none) == 0, "thread");
}

/* Ends the main thread alone. */
static void leave(char **none)
{
    (void)none;
    pthread_exit(NULL);
}

static void replace(char **command)
{
    execv(command[0], command);
    require(0, command[0]);
}

static FRAME void touch_pages(char **count)
{
    size_t size = (size_t)atoi(*count) * PAGE_BYTES;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED, "mmap");
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += PAGE_BYTES)
        ((volatile char *)pages)[at] = 1;
    munmap(pages, size);
}

static FRAME void read_zeros(char **seconds)
{
    static char zeros[256 * PAGE_BYTES];
    int device = open("/dev/zero", O_RDONLY);
    FOR_SECONDS (atof(*seconds)) {
        require(read(device, zeros, sizeof zeros) > 0, "read");
    }
    close(device);
}

static void wait_for_line(char **none)
{
    (void)none;
    for (int letter = 0; letter != '\n' && letter != EOF;)
        letter = getchar();
}

static void rest(char **seconds)
{
    usleep((useconds_t)(atof(*seconds) * 1e6));
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {
        {"first", 1, first},
        {"second", 1, second},
        {"thread", 2, start_thread},
        {"leave", 0, leave},
        {"fork", 0, hand_over},
        {"exec", 1, replace},
        {"touch", 1, touch_pages},
        {"read", 1, read_zeros},
        {"say", 1, say},
        {"wait", 0, wait_for_line},
        {"sleep", 1, rest},
        {"idle", 0, start_idler},
        {0},
    };
    return run_steps(steps, argc, argv);
}
