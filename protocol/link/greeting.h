#ifndef LSW_PROTOCOL_LINK_GREETING_H
#define LSW_PROTOCOL_LINK_GREETING_H

/* What clients and agents have in common when they dial. */

#include "protocol/message.h"

typedef struct lsw_identity {
    char host[LSW_MAX_LABEL + 1], user[LSW_MAX_NAME + 1];
} lsw_identity;

lsw_identity lsw_identity_of_process(void);

/** A HELLO that borrows `identity`. */
lsw_message lsw_greeting(const lsw_identity *identity);

lsw_guid lsw_guid_random(void);

/** How long to wait after `failures` dials in a row have failed: doubling up to a few seconds, and
 * scattered, so that a farm does not return all at once. */
uint64_t lsw_redial_delay_ms(unsigned failures);

#endif
