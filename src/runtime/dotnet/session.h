/*
 * One process's events, from EventPipe. A launch asks for them in the environment, which misses
 * none. Where that was not possible or did not arrive, they come through the diagnostics socket.
 */
#pragma once

#include "runtime/dotnet/census.h"

struct dotnet_session;

struct dotnet_session *dotnet_session_new(struct runtime_host *host);

/* After an attach. Only what --trace asked for is worth an error. */
struct error *dotnet_session_attach(struct dotnet_session *session);

/* Or NULL, unless we attached. It is the session's. */
struct dotnet_census *dotnet_session_census(const struct dotnet_session *session);

/* The process has been sampled, so its code is worth listing. */
void dotnet_session_want_names(struct dotnet_session *session);

void dotnet_session_poll(struct dotnet_session *session, uint64_t now);

/* Stops what we started, and tells the host the rest. */
void dotnet_session_close(struct dotnet_session *session);

/* By a session of its own, which ends at once. */
bool dotnet_collect_garbage(struct runtime_host *host);
