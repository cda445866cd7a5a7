#ifndef LSW_COMMON_TEXT_H
#define LSW_COMMON_TEXT_H

#include "common/bytes.h"
#include "common/memory.h"

/** The caller frees the result. */
char *lsw_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/** Turns control characters into '?', so that a user's text cannot steer a terminal or forge a
 * line of a log. */
void lsw_text_make_printable(char *text);

/** Appends `word` so that a shell reads it back as it is. */
void lsw_put_shell_word(lsw_buffer *out, const char *word);

/** Owned strings, such as warnings; empty when zeroed. */
typedef LSW_LIST(char *) lsw_texts;

void lsw_texts_add(lsw_texts *texts, const char *format, ...) __attribute__((format(printf, 2, 3)));
/** By bytes, whatever the locale. */
void lsw_texts_sort(lsw_texts *texts);
void lsw_texts_free(lsw_texts *texts);

#endif
