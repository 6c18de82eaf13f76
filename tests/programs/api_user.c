/* A user of the installed package, in what C99 and C++11 share. It calls every function once. */
#include <jitsight.h>

#include <stdio.h>
#include <string.h>
#include <time.h>

#define CLEAR(description) \
    (memset(&(description), 0, sizeof(description)), (description).size = sizeof(description))

static void spin(void)
{
    JITSIGHT_SCOPE("spinning", JITSIGHT_TIER_NONE);
    while (clock() < CLOCKS_PER_SEC / 10) {
        for (volatile int turn = 0; turn < 100000;)
            turn = turn + 1;
    }
}

static int describe_code(const struct jitsight_function *function)
{
    static const unsigned char returns[2] = {0xc3, 0xc3};
    struct jitsight_code code;
    CLEAR(code);
    code.function = function;
    code.address = &returns[0];
    code.code_size = 1;
    jitsight_code_id id = jitsight_code_load(&code);
    jitsight_code_move(id, &returns[1]);
    jitsight_code_unload(id);
    return id != 0;
}

static void mark(void)
{
    struct jitsight_marker marker;
    CLEAR(marker);
    marker.name = "marked";
    marker.start = jitsight_now();
    jitsight_mark(&marker);
}

int main(int count, char **words)
{
    struct jitsight_function function;
    CLEAR(function);
    function.name = "scripted";
    jitsight_name name = jitsight_name_new(&function, JITSIGHT_TIER_INTERPRETER);
    if (!name || !describe_code(&function) || jitsight_tag_set("user", "package") != 0)
        return 1;
    jitsight_thread_set_name("a user of the package");
    jitsight_counter_set("arguments", NULL, count);
    mark();
    {
        JITSIGHT_LABEL(label, name);
        jitsight_label_set_line(&label, 1);
        jitsight_label_switch(jitsight_label_switch(NULL));
        jitsight_label_unwind(&label);
        spin();
    }
    jitsight_name_free(name);
    printf("recording: %d\n", jitsight_is_recording() != 0);
    /* Only given a path, though the linker must find them in any case. */
    return count > 1 &&
           (jitsight_start(NULL) || jitsight_clear() || jitsight_stop() || jitsight_save(words[1]));
}
