#include "serve/serve.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "launch/launch.h"
#include "launch/scratch_directory.h"
#include "launch/signal_witness.h"
#include "serve/browser.h"
#include "serve/routes.h"

#define START_POLL_MILLISECONDS 10

struct server {
    const struct serve_options *options;
    struct site site;
    struct http *http;
    int signals;
    struct signal_witness witness; /* while a launched program shares our process group */
    bool is_announced;
    bool has_told_end;
    bool is_closing;
};

static void server_free(struct server *server)
{
    http_close(server->http);
    scratch_directory_remove(server->site.scratch);
    close_descriptor_at(&server->signals);
    signal_witness_stop(&server->witness);
    stage_free(&server->site.stage);
}

/* The one from the command line, or NULL. */
static const struct take *main_take(const struct server *server)
{
    return server->options->live ? server->site.stage.takes.items : NULL;
}

/* They stay blocked: one that comes while we finish must not cut that short. */
static struct error *watch_signals(struct server *server)
{
    static const int watched[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction action;
        sigaction(watched[i], NULL, &action);
        if (watched[i] == SIGCHLD || action.sa_handler != SIG_IGN)
            sigaddset(&set, watched[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    server->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return server->signals < 0 ? error_from_errno(errno, "cannot watch for signals") : NULL;
}

static bool has_key(int number)
{
    return number == SIGINT || number == SIGQUIT;
}

/* The recorder and its program then have it already, and must not get it twice. */
static bool was_sent_to_group(struct server *server, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    enum testimony testimony = signal_witness_ask(&server->witness, number, (pid_t)info->ssi_pid);
    if (testimony != WITNESS_SILENT)
        return testimony == WITNESS_SAW_IT;
    return has_key(number) && info->ssi_code == SI_KERNEL;
}

/* A program that ignores its signal would otherwise look like a viewer that hangs. */
static void tell_of_wait(const struct server *server)
{
    vector_each (take, &server->site.stage.takes) {
        if (take->recorder)
            warn_user("waiting for the recording '%s', which ends with its program", take->path);
    }
}

/*
 * Ctrl-C is first for the recording, whose result the user then wants to see. So is SIGQUIT, at
 * which a JVM only prints its threads.
 */
static void obey_signal(struct server *server, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    const struct take *first = main_take(server);
    bool is_for_recording = has_key(number) && first && first->recorder;
    if (server->is_closing)
        tell_of_wait(server);
    server->is_closing |= !is_for_recording;
    if (first && !was_sent_to_group(server, info))
        take_signal(first, number);
    vector_each (take, &server->site.stage.takes) {
        if (take != first && server->is_closing)
            take_signal(take, SIGTERM);
    }
}

static void read_signals(struct server *server)
{
    for (struct signalfd_siginfo info; read(server->signals, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo != SIGCHLD)
            obey_signal(server, &info);
    }
}

static void announce(struct server *server)
{
    server->is_announced = true;
    AUTO_FREE char *url = http_url(server->http);
    bool is_open = server->options->opens_browser && browser_is_at_hand() &&
                   browser_open(url, server->site.scratch, &server->site.stage.first_mask);
    if (!browser_is_at_hand())
        browser_explain_tunnel(http_port(server->http));
    const struct take *first = main_take(server);
    warn_user("%s; Ctrl-C %s.", is_open ? "opening a browser" : "open this in a browser",
              first && first->recorder ? "ends the recording" : "closes the viewer");
    puts(url);
    fflush(stdout);
}

static void tell_end(struct server *server)
{
    const struct take *first = main_take(server);
    struct stat file;
    if (!first || first->recorder || server->has_told_end || !take_look(first, &file))
        return;
    server->has_told_end = true;
    warn_user("the recording is saved in '%s'.%s", first->path,
              server->is_closing ? "" : " Ctrl-C closes the viewer.");
}

static void wait_for_news(const struct server *server)
{
    bool serves = server->is_announced && !server->is_closing;
    VECTOR(struct pollfd) sources = {0};
    vector_push(&sources, (struct pollfd){server->signals, POLLIN, 0});
    if (serves)
        vector_push(&sources, (struct pollfd){http_descriptor(server->http), POLLIN, 0});
    vector_each (take, &server->site.stage.takes)
        vector_push(&sources, (struct pollfd){take->output, POLLIN, 0});
    int patience = serves ? http_patience(server->http) : -1;
    poll(sources.items, sources.count, server->is_announced ? patience : START_POLL_MILLISECONDS);
    vector_free(&sources);
}

/* Gives the exit status. Nothing is announced for a recorder that cannot start. */
static int run_loop(struct server *server)
{
    for (;; wait_for_news(server)) {
        read_signals(server);
        size_t running = stage_tend(&server->site.stage);
        const struct take *first = main_take(server);
        struct stat file;
        bool is_ready = !first || take_look(first, &file);
        if (!is_ready && !server->is_announced && !running)
            return first->exit_status ? first->exit_status : LAUNCH_FAILED;
        if (is_ready && !server->is_announced && !server->is_closing)
            announce(server);
        tell_end(server);
        if (server->is_closing && !running)
            return 0;
        if (server->is_announced && !server->is_closing)
            http_work(server->http);
    }
}

struct error *serve_run(const struct serve_options *options, int *exit_status)
{
    CLEANUP(server_free)
    struct server server = {.options = options,
                            .site.allows_run = options->allows_run,
                            .signals = -1,
                            .witness.socket = -1};
    stage_init(&server.site.stage, &options->given);
    TRY(watch_signals(&server));
    if (options->live && options->live->kind == TAKE_LAUNCH)
        server.witness = signal_witness_start(0, NULL);
    TRY(http_open(options->port, routes_answer, &server.site, &server.http));
    server.site.scratch = scratch_directory_make();
    if (options->live)
        TRY(stage_add_take(&server.site.stage, options->live));
    *exit_status = run_loop(&server);
    return NULL;
}
