#include "protocol/channel/name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/guid.h"

enum {
    GUID_DIGITS = 32,
    MAX_EXTENSION = 15,
};

bool lsw_extension_is_valid(const char extension[16])
{
    size_t length = strnlen(extension, MAX_EXTENSION + 1);
    for (size_t i = 0; i < length; i++) {
        char letter = extension[i];
        if ((letter < 'a' || letter > 'z') && (letter < '0' || letter > '9')) {
            return false;
        }
    }
    return length >= 1 && length <= MAX_EXTENSION;
}

lsw_status lsw_channel_check(lsw_channel_name name, lsw_error *error)
{
    if (!lsw_extension_is_valid(name.extension)) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "channel %s: an extension is 1 to 15 of a-z and 0-9",
                             lsw_channel_format(name).text);
    }
    return LSW_OK;
}

lsw_channel_text lsw_channel_format(lsw_channel_name name)
{
    lsw_channel_text out;
    snprintf(out.text, sizeof out.text, "v%" PRIu32 ".%s.%.16s", name.version,
             lsw_guid_format(name.guid).text, name.extension);
    return out;
}

lsw_status lsw_channel_parse(const char *text, lsw_channel_name *name, lsw_error *error)
{
    lsw_channel_name parsed = {0};
    char *rest = NULL;
    parsed.version = text[0] == 'v' ? (uint32_t)strtoul(text + 1, &rest, 10) : 0;
    if (rest != NULL && strlen(rest) > GUID_DIGITS + 2 && lsw_guid_parse(rest + 1, &parsed.guid)) {
        const char *extension = rest + GUID_DIGITS + 2;
        memcpy(parsed.extension, extension, strnlen(extension, MAX_EXTENSION));
    }
    /* Only the one spelling of a name is accepted. */
    if (!lsw_extension_is_valid(parsed.extension) ||
        strcmp(lsw_channel_format(parsed).text, text) != 0) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "'%.100s' is not a channel name: write v<version>.<32 upper-case hex "
                             "digits>.<1 to 15 of a-z and 0-9>",
                             text);
    }
    *name = parsed;
    return LSW_OK;
}

int lsw_channel_name_compare(const void *a, const void *b)
{
    const lsw_channel_name *left = a, *right = b;
    int order = lsw_guid_compare(&left->guid, &right->guid);
    order = order ? order : strncmp(left->extension, right->extension, sizeof left->extension);
    return order ? order : (left->version > right->version) - (left->version < right->version);
}

int lsw_channel_ref_compare(const void *a, const void *b)
{
    const lsw_channel_ref *left = a, *right = b;
    int order = lsw_channel_name_compare(&left->name, &right->name);
    return order ? order : (left->scope > right->scope) - (left->scope < right->scope);
}
