/* A program whose arguments are its script: `tasks say ready first 0.5`. */
#pragma once

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "busy.h"

struct step {
    const char *name; /* NULL ends a table */
    int argument_count;
    void (*run)(char **arguments);
};

static inline void require(int condition, const char *what)
{
    if (!condition)
        err(EXIT_FAILURE, "%s", what);
}

/* A child takes the remaining steps. */
static inline void hand_over(char **none)
{
    (void)none;
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child)
        exit(waitpid(child, NULL, 0) == child ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* Prints the text and our pid. */
static inline void say(char **text)
{
    printf("%s %d\n", *text, getpid());
}

INLINED int run_steps(const struct step *steps, int argc, char **argv)
{
    setlinebuf(stdout);
    for (int at = 1; at < argc;) {
        const struct step *step = steps;
        while (step->name && strcmp(step->name, argv[at]) != 0)
            step++;
        if (!step->name || at + step->argument_count >= argc)
            errx(EXIT_FAILURE, "bad step '%s'", argv[at]);
        step->run(argv + at + 1);
        at += 1 + step->argument_count;
    }
    return EXIT_SUCCESS;
}
