/* Finding the recorder, and handing it a ring. `names` is as in CHANNEL_VARIABLE. */
#pragma once

#include <stdbool.h>

/* -1 with errno set. */
int sender_socket_connect(const char *names);

/* Wakes the recorder. False if it has certainly gone. */
bool sender_socket_knock(const char *names);

bool sender_socket_hand_over(int connection, int memory);
