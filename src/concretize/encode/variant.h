/* The literals for the variants and compiler flags of a package. */
#pragma once

#include "concretize/encode/solver.h"

/* Creates the variants of a package that is being opened. Under the selector `candidates_hold`,
 * each candidate has the values that it states, and no others. */
void variant_open_all(Solver *solver, Package *package, Lit candidates_hold);

/* Returns the package's variant of that name, or NULL. */
SolverVariant *package_variant(const Package *package, const char *name);
/* Returns the variant that a term is about, or NULL. Compiler flags are created on demand. */
SolverVariant *variant_for_term(Solver *solver, Package *package, const Term *term);
/* Returns a value that already has a literal, or NULL. */
Value *variant_find_value(const SolverVariant *variant, const char *name);
/* Returns a value, which it creates if the variant takes any; or NULL if it cannot have that one.
 */
Value *variant_value(Solver *solver, Package *package, SolverVariant *variant, const char *name);
/* Does as variant_value does, for a value that something may set. If a sparse variant left that
 * value out, it sets the solver's `must_restart`. */
Value *variant_value_to_set(Solver *solver, Package *package, SolverVariant *variant,
                            const char *name);

/* Says whether some definition of the variant takes several values. */
bool variant_is_multi(const SolverVariant *variant);
/* Says whether some definition of the variant has `propagate`. */
bool variant_propagates(const SolverVariant *variant);
/* Says whether a definition takes these values, leaving aside their conditions and groups. */
bool variant_rule_takes(const VariantRule *rule, Strs values);
/* Returns the default values that one definition gives on this machine. */
Strs variant_recipe_defaults(Solver *solver, const Package *package, const VariantRule *rule);
/* Returns the default values of one definition: those that config prefers, else the recipe's. */
Strs variant_defaults(Solver *solver, const Package *package, const VariantRule *rule);

/* Returns a literal for "the variant has no values but these". */
Lit variant_has_only(Solver *solver, SolverVariant *variant, Strs values);
/* Returns set(x=v), counting only the setters that are at least as strong as `by`. */
Lit value_is_set(Solver *solver, const Value *value, SetBy by);
/* Returns a literal for "value_is_set holds for some value of the variant". */
Lit variant_is_set(Solver *solver, const SolverVariant *variant, SetBy by);
/* Returns default(x=v): the value is inherited, or none is and it is among variant_defaults. */
Lit value_is_default(Solver *solver, const Package *package, const SolverVariant *variant,
                     const Value *value);
/* Returns a literal for `x=v -> default(x=v) | set(x=v)`, with setters as in value_is_set, less
 * those that apply only by a loop. */
Lit value_is_justified(Solver *solver, const Package *package, const SolverVariant *variant,
                       const Value *value, SetBy by);
/* Returns a literal for `default(x=v) -> x=v`, which also holds where the variant does not exist
 * or something sets values that exclude this one. */
Lit value_is_kept(Solver *solver, const Package *package, const SolverVariant *variant,
                  const Value *value);
