/*
 * Stands between the product and all that it could reach. The linker puts these in the place of the
 * calls that make sockets, so each is one end of a pair, whose other end has said the input's next
 * reply and no more. Nothing is bound, connected to or signalled, and no file of /proc is read.
 */
#pragma once

#include "base/cursor.h"

/*
 * `in` has pieces, each after two bytes of length. The first is the text of every file, and the
 * rest are replies. With `are_rings`, a reply is the header of a ring that is handed over.
 */
void peers_begin(struct cursor in, bool are_rings);
void peers_end(void);
