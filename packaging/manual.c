#include <ctype.h>

#include "reference.h"

static void write_text(FILE *out, const char *text)
{
    for (fputs("\\&", out); *text; text++) {
        const char *escape = *text == '\\'   ? "\\e"
                             : *text == '-'  ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                                             : NULL;
        if (escape)
            fputs(escape, out);
        else
            fputc(*text, out);
    }
}

static void write_line(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    write_text(out, text);
    fprintf(out, "%s\n", after);
}

static void write_head(FILE *out, const char *name, const char *summary)
{
    fputs(".TH ", out);
    for (const char *letter = name; *letter; letter++)
        fputc(toupper((unsigned char)*letter), out);
    fprintf(out, " 1 \"\" \"jitsight " JITSIGHT_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n",
            name, summary);
}

static void write_option(FILE *out, const struct command_option *option)
{
    fputs(".TP\n", out);
    if (option->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    fputs("\\fB\\-\\-", out);
    write_text(out, option->name);
    write_line(out, "\\fR \\fI", option->value ? option->value : "", "\\fR");
    write_line(out, "", option->help, "");
}

static void write_example(FILE *out, const struct command_example *example)
{
    write_line(out, ".TP\n\\fBjitsight ", example->line, "\\fR");
    write_line(out, "", example->meaning, "");
}

void manual_write_command(FILE *out, const struct command *command)
{
    AUTO_FREE char *name = text_format("jitsight-%s", command->name);
    write_head(out, name, command->summary);
    fputs(".SH SYNOPSIS\n", out);
    for (const char *const *usage = command->usages; *usage; usage++) {
        fprintf(out, "\\fBjitsight %s\\fR ", command->name);
        write_line(out, "", *usage, "\n.br");
    }
    if (command->description)
        write_line(out, ".SH DESCRIPTION\n", command->description, "");
    fputs(".SH OPTIONS\n", out);
    each_option (option, command) {
        if (option == group->options && (group != command->groups || group[1].options))
            write_line(out, ".SS ", group->title, "");
        write_option(out, option);
    }
    if (command->examples)
        fputs(".SH EXAMPLES\n", out);
    for (const struct command_example *example = command->examples; example && example->line;
         example++)
        write_example(out, example);
    fputs(".SH SEE ALSO\n.BR jitsight (1)\n", out);
}

void manual_write_overview(FILE *out)
{
    write_head(out, "jitsight", "A sampling profiler for programs on JIT runtimes");
    fputs(".SH SYNOPSIS\n\\fBjitsight\\fR COMMAND [OPTIONS]\n.SH DESCRIPTION\n"
          "jitsight shows where a program spends its time, with whole stacks through interpreted, "
          "compiled, inlined and native code. It needs no flags for the VM, and no root.\n"
          "The manual is in share/doc/jitsight, beside the program's bin.\n.SH COMMANDS\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(out, ".TP\n.BR jitsight\\-%s (1)\n", (*command)->name);
        write_line(out, "", (*command)->summary, "");
    }
    fputs(".SH EXIT STATUS\n0 for success, 1 for a failure, and 2 for a wrong call. "
          "A launch by \\fBrecord\\fR exits as its program did.\n.SH EXAMPLES\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->examples)
            write_example(out, (*command)->examples);
    }
}
