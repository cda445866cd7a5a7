#ifndef LSW_COMMON_SETTINGS_YAML_H
#define LSW_COMMON_SETTINGS_YAML_H

/* A YAML file as a tree whose nodes know their place, so that every error reads
 * "file:line:column: cause". Every failure is LSW_E_INPUT, or LSW_E_LIMIT. */

#include "common/memory.h"
#include "common/settings/option.h"

enum {
    LSW_YAML_MAX_BYTES = 16 << 20,
    LSW_YAML_MAX_DEPTH = 32,
};

typedef enum lsw_yaml_kind {
    LSW_YAML_NULL, /* nothing, `~` or `null` */
    LSW_YAML_SCALAR,
    LSW_YAML_LIST,
    LSW_YAML_MAPPING,
} lsw_yaml_kind;

typedef struct lsw_yaml_node lsw_yaml_node;

/** In a list `key` is NULL. In a mapping it has text, which no other key there has. */
typedef struct lsw_yaml_entry {
    const lsw_yaml_node *key, *value;
} lsw_yaml_entry;

struct lsw_yaml_node {
    lsw_yaml_kind kind;
    const char *file;
    size_t line, column;              /* from 1 */
    char *text;                       /* NULL for a list or mapping */
    LSW_LIST(lsw_yaml_entry) entries; /* in the file's order */
};

/** Owns its nodes. Free it even after a failure. */
typedef struct lsw_yaml {
    const lsw_yaml_node *root; /* of kind LSW_YAML_NULL for an empty file */
    char *file;
    LSW_LIST(lsw_yaml_node *) nodes;
} lsw_yaml;

lsw_status lsw_yaml_load(const char *path, lsw_yaml *yaml, lsw_error *error);
/** As lsw_yaml_load, for content that is already in memory. */
lsw_status lsw_yaml_parse(const char *path, const void *bytes, size_t size, lsw_yaml *yaml,
                          lsw_error *error);
void lsw_yaml_free(lsw_yaml *yaml);

/** Fails with LSW_E_INPUT at the place of `node`. */
lsw_status lsw_yaml_fail(const lsw_yaml_node *node, lsw_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/** Fails unless `node` is of that kind; nothing at all passes for an empty list or mapping.
 * `what` names the node in the message. */
lsw_status lsw_yaml_expect(const lsw_yaml_node *node, lsw_yaml_kind kind, const char *what,
                           lsw_error *error);

/** The value under `key`; NULL if there is none, or if `mapping` is NULL or of another kind. */
const lsw_yaml_node *lsw_yaml_find(const lsw_yaml_node *mapping, const char *key);

/** Reads one value into the option's field of `target`. */
lsw_status lsw_yaml_read_option(const lsw_yaml_node *value, const lsw_option *option, void *target,
                                lsw_error *error);

/** Reads a mapping into `target` through `table`. The keys of `others`, which is NULL or ends with
 * NULL, are left to the caller; any further key is an error that suggests the nearest known one. */
lsw_status lsw_yaml_read_options(const lsw_yaml_node *mapping, const lsw_option *table,
                                 const char *const *others, void *target, lsw_error *error);

#endif
