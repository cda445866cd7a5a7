#include "common/json.h"

#include <math.h>
#include <stdlib.h>

#include "common/text.h"

const char *lsw_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

uint64_t lsw_json_count(const json_t *object, const char *key)
{
    return (uint64_t)fmin(fmax(json_number_value(json_object_get(object, key)), 0), 0x1p63);
}

json_t *lsw_json_from_text(const char *text)
{
    json_t *string = json_string(text);
    if (string == NULL) {
        char *ascii = lsw_format("%s", text);
        for (char *at = ascii; *at != '\0'; at++) {
            *at = (char)((unsigned char)*at < 0x80 ? *at : '?');
        }
        string = json_string(ascii);
        free(ascii);
    }
    return string;
}
