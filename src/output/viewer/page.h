/* The viewer as one HTML document, which needs no other file and allows no script but its own. */
#pragma once

#include "output/viewer/parts.h"

/* With every part inside. The page makes no request. */
void viewer_page_export(const struct viewer_subject *subject, FILE *out);

/* With no data: the page asks its own origin for each part. See viewer/live/server.js. */
void viewer_page_for_server(FILE *out);
