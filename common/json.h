#ifndef LSW_COMMON_JSON_H
#define LSW_COMMON_JSON_H

#include <jansson.h>
#include <stdint.h>

/** A field of an object; "" or 0 if it is absent. */
const char *lsw_json_text(const json_t *object, const char *key);
uint64_t lsw_json_count(const json_t *object, const char *key);

/** A JSON string; in text that is not UTF-8, each byte beyond ASCII becomes '?'. */
json_t *lsw_json_from_text(const char *text);

#endif
