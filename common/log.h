#ifndef LSW_COMMON_LOG_H
#define LSW_COMMON_LOG_H

/** Writes "lightswarm: " and one printable line to stderr, whole even among threads. */
void lsw_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
