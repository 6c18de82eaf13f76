#include "invitation.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "hook.h"
#include "sender_link.h"
#include "v8_api.h"

/* Each isolate brings the same invitation, on its own thread. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct channel_anchor anchor;

static enum invitation follow(const char *recorder)
{
    if (strcmp(recorder, anchor.recorder) == 0)
        return INVITATION_TAKEN;
    if (sender_connect(&hook_sender) && sender_link_knock(&hook_sender))
        return INVITATION_REFUSED;
    memcpy(anchor.recorder, recorder, sizeof anchor.recorder);
    anchor.invitation++;
    hook_sender.anchor = &anchor;
    return INVITATION_TAKEN;
}

enum invitation invitation_take(void *environment, void *exports)
{
    char recorder[CHANNEL_RECORDER_SIZE] = {0};
    if (!hook_read_text(environment, exports, "recorder", recorder, sizeof recorder))
        return INVITATION_NONE;
    pthread_mutex_lock(&lock);
    enum invitation invitation = follow(recorder);
    pthread_mutex_unlock(&lock);
    return invitation;
}

void invitation_answer(void *environment, void *exports, const char *verdict)
{
    node_make_string *make_string = dlsym(RTLD_DEFAULT, NODE_MAKE_STRING);
    node_set_property *set_property = dlsym(RTLD_DEFAULT, NODE_SET_PROPERTY);
    void *value = NULL;
    if (make_string && set_property &&
        make_string(environment, verdict, strlen(verdict), &value) == 0)
        set_property(environment, exports, "verdict", value);
}
