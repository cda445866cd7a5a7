#include "common/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"

void lsw_log(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    lsw_text_make_printable(line);
    fprintf(stderr, "lightswarm: %s\n", line);
}
