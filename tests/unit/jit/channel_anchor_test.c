#include "testing.h"

#include <unistd.h>

#include "jit/channel_anchor.h"

#define SLOTS 4

struct scene {
    struct channel_anchor anchor;
    struct channel_slot slots[SLOTS];
    char bodies[SLOTS];
    struct channel_slot *changes_when_read; /* its body, that is */
    struct anchor_place place;
    char listed[SLOTS + 1];
};

static bool read_scene(void *context, uint64_t address, void *bytes, size_t size)
{
    struct scene *scene = context;
    uint64_t offset = address - (uintptr_t)scene;
    if (offset > sizeof *scene || size > sizeof *scene - offset)
        return false;
    memcpy(bytes, (char *)scene + offset, size);
    if (scene->changes_when_read && address == scene->changes_when_read->address)
        scene->changes_when_read->version++;
    return true;
}

static void scene_init(struct scene *scene)
{
    *scene = (struct scene){
        .anchor = {.magic = CHANNEL_ANCHOR_MAGIC,
                   .slot_count = SLOTS,
                   .shelves = {(uintptr_t)scene->slots}},
        .bodies = {'a', 'b', 'c', 'd'},
        .place = {read_scene, scene, getpid(), (uintptr_t)&scene->anchor},
    };
    for (size_t i = 0; i < SLOTS; i++)
        scene->slots[i] = (struct channel_slot){
            .version = SLOTS - i, .address = (uintptr_t)&scene->bodies[i], .size = 1};
}

static void add_letter(void *context, uint32_t type, struct cursor body)
{
    (void)type;
    char *listed = context;
    listed[strlen(listed)] = (char)cursor_u8(&body);
}

static const char *list(struct scene *scene)
{
    channel_anchor_list(&scene->place, &(struct message_sink){add_letter, scene->listed});
    return scene->listed;
}

static void shown_messages_come_in_the_order_of_their_changes(void **state)
{
    (void)state;
    struct scene scene;
    scene_init(&scene);
    scene.slots[1].version = 0;
    assert_string_equal(list(&scene), "dca");
}

static void message_that_keeps_changing_or_cannot_be_read_is_left_out(void **state)
{
    (void)state;
    struct scene scene;
    scene_init(&scene);
    scene.changes_when_read = &scene.slots[0];
    scene.slots[1].address = 1;
    scene.slots[2].size = UINT32_MAX;
    assert_string_equal(list(&scene), "d");
}

static void memory_without_the_magic_is_not_written(void **state)
{
    (void)state;
    struct scene scene;
    scene_init(&scene);
    scene.anchor.magic = 0;
    assert_int_equal(channel_anchor_invite(&scene.place, "next"), INVITATION_FAILED);
    assert_false(scene.anchor.active);
    assert_string_equal(scene.anchor.recorder, "");
}

static void invitation_waits_until_the_recorder_before_has_gone(void **state)
{
    (void)state;
    struct scene scene;
    scene_init(&scene);
    struct channel_listener *first = NULL;
    assert_ok(channel_listener_open(NULL, &first));
    assert_int_equal(channel_anchor_invite(&scene.place, channel_listener_names(first)),
                     INVITATION_MADE);
    assert_int_equal(channel_anchor_invite(&scene.place, "next"), INVITATION_TAKEN);
    channel_listener_close(first);
    assert_int_equal(channel_anchor_invite(&scene.place, "next"), INVITATION_MADE);
    assert_string_equal(scene.anchor.recorder, "next");
    assert_int_equal(scene.anchor.invitation, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shown_messages_come_in_the_order_of_their_changes),
        cmocka_unit_test(message_that_keeps_changing_or_cannot_be_read_is_left_out),
        cmocka_unit_test(memory_without_the_magic_is_not_written),
        cmocka_unit_test(invitation_waits_until_the_recorder_before_has_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
