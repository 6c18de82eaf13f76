#pragma once

#include "output/json.h"
#include "query/query.h"

/* As a Query of viewer/types.js. */
void query_write_json(struct json *json, const char *key, const struct query *query);
