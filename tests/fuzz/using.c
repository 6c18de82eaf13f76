#include "fuzz.h"

void fuzz_use_text(const char *text)
{
    volatile size_t length = text ? strlen(text) : 0;
    (void)length;
}

void fuzz_use_function(const struct source_function *function)
{
    FUZZ_CHECK(function->name);
    fuzz_use_text(function->name);
    fuzz_use_text(function->signature);
    fuzz_use_text(function->module);
    fuzz_use_text(function->file);
}

void fuzz_take_code(void *context, const struct code_event *event)
{
    (void)context;
    if (event->code)
        fuzz_use_function(&event->code->function);
    code_release(event->code);
    free(event->text);
}
