/* What comes over each socket that we speak on. The first byte chooses; seeds know the order. */
#include <unistd.h>

#include "fuzz.h"
#include "jit/channel.h"
#include "made_peers.h"
#include "made_vm.h"
#include "record/control_client.h"
#include "record/control_socket.h"
#include "runtime/dotnet/diagnostics.h"
#include "runtime/hotspot/agent_launch.h"
#include "runtime/hotspot/attach_wishes.h"
#include "runtime/node/inject.h"

static void use_error(struct error *error)
{
    if (error) {
        fuzz_use_text(error->cause);
        fuzz_use_text(error->fix);
    }
    error_free(error);
}

static void ask_jvm(struct runtime_host *host)
{
    struct jvm jvm = {.host = host};
    attach_grant(&jvm, WISH_HEAP_SHOT);
    attach_grant(&jvm, WISH_COLLECT);
    use_error(agent_inject(&jvm));
}

static void ask_dotnet(struct runtime_host *host)
{
    use_error(diagnostics_start(host->process, &(struct event_choice){0}, &(struct spool){0}));
}

/* From the table of sockets and the options, over HTTP and the WebSocket, to the workers. */
static void ask_node(struct runtime_host *host)
{
    use_error(node_inject(host));
}

static void ask_recorder(struct runtime_host *host)
{
    AUTO_FREE char *saved = NULL;
    (void)host;
    use_error(control_ask(0, STEERING_STOP, NULL, &saved));
    fuzz_use_text(saved);
}

static void serve_orders(struct runtime_host *host)
{
    struct control_socket *control;
    FUZZ_CHECK(!control_socket_open(host->process->pid, &control));
    for (struct steering_order order; control_socket_next(control, &order);) {
        fuzz_use_text(order.path);
        control_answer(order.client, NULL, NULL);
    }
    control_socket_close(control);
}

static void drop_message(void *context, uint32_t type, struct cursor body)
{
    (void)context, (void)type, (void)body;
}

/* The messages in a ring are the matter of fuzz_channel; here its header is. */
static void accept_rings(struct runtime_host *host)
{
    struct channel_listener *listener;
    FUZZ_CHECK(!channel_listener_open(NULL, &listener));
    for (struct channel *channel; (channel = channel_listener_accept(listener));) {
        channel_backlog(channel);
        if (channel_kind(channel) == CHANNEL_FOR_CODE)
            channel_drain(channel, &host->code);
        else
            channel_drain_events(channel, UINT64_MAX, &(struct message_sink){drop_message, NULL});
        channel_wish(channel, WISH_COLLECT);
        channel_has_open_wish(channel, WISH_COLLECT);
        channel_confirm(channel, false);
        channel_close(channel);
    }
    channel_listener_close(listener);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const talks[])(struct runtime_host * host) = {
        ask_jvm, ask_dotnet, ask_node, ask_recorder, serve_orders, accept_rings,
    };
    static const struct trace_options tracing = {.request.kinds = ACTIVITY_BIT(ACTIVITY_THROW),
                                                 .agent_directory = AGENT_DIRECTORY};
    struct cursor in = cursor_over(bytes, size);
    size_t choice = cursor_u8(&in) % COUNT_OF(talks);
    /* The kernel says that the other end of each pair is ours. */
    struct process process;
    process_init_past(&process, getpid());
    process.uid = geteuid();
    struct runtime_host host = fuzz_make_host(&process);
    host.tracing = &tracing;
    host.channel_names = "names";
    peers_begin(in, talks[choice] == accept_rings);
    talks[choice](&host);
    peers_end();
    return 0;
}
