/* Runs calls: at once, or together at the end of the thread's group. */
#ifndef API_GROUP_H
#define API_GROUP_H

#include "core/comm.h"

refcollResult_t group_submit(Call *call);
/* Connects a new rank. If that fails, now or at the group's end, `*comm` is freed and NULL. */
refcollResult_t group_connect(refcollComm_t *comm);
/* Passes `result` on. In a group, a failure also cancels the group. */
refcollResult_t group_note(refcollResult_t result);
/* Whether the thread's open group refers to the rank. */
bool group_holds(refcollComm_t comm);

#endif
