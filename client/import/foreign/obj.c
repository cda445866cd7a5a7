#include "client/import/foreign/obj.h"

#include <assimp/material.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static lsw_view trimmed(lsw_view text)
{
    while (text.size > 0 && isspace(text.bytes[0])) {
        text = (lsw_view){text.bytes + 1, text.size - 1};
    }
    while (text.size > 0 && isspace(text.bytes[text.size - 1])) {
        text.size--;
    }
    return text;
}

/* Moves past the next line that begins with `keyword`, and gives the rest of that line. */
static bool next_statement(lsw_view *text, const char *keyword, lsw_view *rest)
{
    size_t length = strlen(keyword);
    for (*text = trimmed(*text); text->size > 0; *text = trimmed(*text)) {
        lsw_view line = {text->bytes, 0};
        while (line.size < text->size && line.bytes[line.size] != '\n' &&
               line.bytes[line.size] != '\r') {
            line.size++;
        }
        *text = (lsw_view){text->bytes + line.size, text->size - line.size};
        if (line.size > length && memcmp(line.bytes, keyword, length) == 0 &&
            isblank(line.bytes[length])) {
            *rest = trimmed((lsw_view){line.bytes + length, line.size - length});
            return true;
        }
    }
    return false;
}

uint8_t *lsw_obj_mend(lsw_view text)
{
    uint8_t *copy = lsw_copy(text.bytes, text.size, 1);
    lsw_view name;
    for (lsw_view left = lsw_view_without_mark(text); next_statement(&left, "o", &name);) {
        uint8_t *bytes = copy + (name.bytes - text.bytes);
        for (size_t i = 0; i < name.size; i++) {
            bytes[i] = bytes[i] == ' ' ? LSW_OBJ_BLANK : bytes[i];
        }
    }
    return copy;
}

void lsw_mtl_mend(lsw_buffer *text, json_t *defined)
{
    lsw_buffer_print(text, "\nnewmtl " AI_DEFAULT_MATERIAL_NAME "\n");
    lsw_view left = lsw_view_without_mark((lsw_view){text->bytes, text->size});
    for (lsw_view name; next_statement(&left, "newmtl", &name);) {
        char *key = lsw_format("%.*s", (int)name.size, (const char *)name.bytes);
        json_object_set_new_nocheck(defined, key, json_true());
        free(key);
    }
}
