// The engine's door. Source outside this folder imports nothing else of it, which the linter checks.

// Running and previewing a pass.
export type { PassResult } from "./pass/journal.ts";
export { preview, runPass, type PassOptions, type Preview } from "./pass/pass.ts";

// What a feature is, and which objects are its own.
export { hasCatalogRules, INSTALL_MANAGER, rulesDigest } from "./features/catalog-rules.ts";
export { ownershipConflicts } from "./features/conflicts.ts";
export { allDependencies, dependencyGraph } from "./features/dependencies.ts";
export { faultProblem, noticeOf, placedRules, type Feature, type Template } from "./features/feature.ts";
export { FEATURE_KINDS, FEATURE_SERVICE_KIND, parseFeatureId } from "./features/kinds.ts";
export { applyOverrides, overrideKey } from "./features/overrides.ts";
export { isAdopted, isOurs, ownerOf, OWNERSHIP_ANNOTATIONS, OWNERSHIP_LABELS } from "./features/ownership.ts";
export { readPolicy, type Policy } from "./features/policy.ts";
export { readFeatureService } from "./features/parse.ts";
export { replicasOf, replicasPathOf } from "./features/replicas.ts";
export { readSettings } from "./features/settings.ts";

// Reading a cluster or files.
export { formerCallersOf } from "./observe/callers/former-callers.ts";
export { CallerMatches } from "./observe/callers/matches.ts";
export { NO_SERVICE, scaledKeysOf } from "./observe/callers/observe-callers.ts";
export { CallerSearch, unsearchedWarnings } from "./observe/callers/search.ts";
export { ClusterReader } from "./observe/cluster-reader.ts";
export { ClusterUnreachable, observeConfiguration } from "./observe/configuration.ts";
export { scaledByKeda } from "./observe/evidence/keda.ts";
export { observeInventory } from "./observe/inventory.ts";
export { observe, type Proposal } from "./observe/observe.ts";
export { withPolicies } from "./observe/policies.ts";
export { failureOf, scopeMismatch, whole, type Query, type Reader } from "./observe/reader.ts";
export type { Configuration, ReadIssues, Snapshot } from "./observe/snapshot.ts";
export { SourceCache } from "./observe/source-cache.ts";
export { sourceQueries, type BareDefinition, type SourceQuery } from "./observe/source-matches.ts";
export { definitionSources } from "./observe/sources.ts";
export { whyHoldsDataIn } from "./observe/stored-data.ts";
export { observeWorkloads } from "./observe/workloads.ts";

// Demand.
export { resolveDemand } from "./demand/resolve.ts";

// The objects of a feature.
export { desiredObjects } from "./render/desired.ts";
export type { Desired, Instance } from "./render/instance.ts";

// What a pass decides, and the rules that commands share with it.
export { clamp, CONFIG_HASH_PATH, manifestToUpdate } from "./plan/carry-over.ts";
export { demandsIn, type Decision } from "./plan/decide.ts";
export { isNeverRemoved, keepDirectiveOn, whyNeverSleeps } from "./features/keep.ts";
export { storedSleep } from "./plan/sleep/sleeps.ts";
export { afterWakingByHand } from "./plan/sleep/by-hand.ts";
export { crowdLimit } from "./plan/crowds.ts";
export { cleanupCommand } from "./plan/mode.ts";

// For commands that write under the Lease themselves.
export { acquireLease, type LeaseOptions } from "./execute/lease.ts";
export { writeEvents } from "./execute/announce.ts";
export { writeRecord } from "./execute/record.ts";

// Wording and costs.
export { readinessOf } from "./report/features.ts";
export { addFootprints, costOf } from "./report/footprint.ts";
export { scaleEvent } from "./report/scale-events.ts";
export { neededCondition } from "./report/status.ts";
export type { ReportOptions } from "./report/summary.ts";
