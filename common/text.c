#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) {
        abort();
    }
    return text;
}

char *lsw_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void lsw_text_make_printable(char *text)
{
    for (; *text != '\0'; text++) {
        if ((unsigned char)*text < ' ' || *text == '\x7F') {
            *text = '?';
        }
    }
}

void lsw_texts_add(lsw_texts *texts, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    LSW_PUSH(texts, format_list(format, arguments));
    va_end(arguments);
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void lsw_texts_sort(lsw_texts *texts)
{
    if (texts->count > 0) {
        qsort(texts->items, texts->count, sizeof *texts->items, compare_texts);
    }
}

void lsw_texts_free(lsw_texts *texts)
{
    for (size_t i = 0; i < texts->count; i++) {
        free(texts->items[i]);
    }
    free(texts->items);
    *texts = (lsw_texts){0};
}

void lsw_put_shell_word(lsw_buffer *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=.,/:@%";
    if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
        lsw_buffer_print(out, "%s", word);
        return;
    }
    lsw_buffer_print(out, "'");
    for (; *word != '\0'; word++) {
        lsw_buffer_print(out, "%s", *word == '\'' ? "'\\''" : (const char[]){*word, '\0'});
    }
    lsw_buffer_print(out, "'");
}
