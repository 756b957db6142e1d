/*
 * The network that a graph is made for. A solve has one, which conditions test as a fact. A node
 * that it changes records it as a variant of the same name, and so has it in its hash. Ethernet
 * changes nothing, and is never recorded.
 */
#pragma once

#include "spec/match.h"

#define INTERCONNECT "interconnect"
#define ETHERNET "ethernet"

/* Every network but Ethernet. Each is also the name of a host fact. */
Strs interconnect_fast_networks(void);
/* Fails with a usage error unless the term names exactly one known network. */
bool interconnect_check(const Term *term, Err *err);
/* The network that the host facts point to. */
const char *interconnect_of_host(const Facts *facts);
/* The network that the node itself records, or NULL. */
const char *interconnect_of_node(const Node *node);
/* The first that the node or one of its link and run dependencies records, or NULL. */
const char *interconnect_of_stack(const Node *node);
/* Whether the condition, or one that encloses it, has an `interconnect` term. */
bool interconnect_is_tested(const Cond *cond);
