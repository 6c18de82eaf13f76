/* Finding the recorder, and handing it a ring. */
#pragma once

#include <stdbool.h>

/* A connection to the recorder that the environment names, or -1. */
int sender_socket_connect(void);

bool sender_socket_hand_over(int connection, int memory);
