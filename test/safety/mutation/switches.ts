// Each switch turns off one clause of one promise, by replacing text in a copy of the source.

export interface Switch {
  clause: string;
  /** Under shared/. */
  file: string;
  /** Occurs once in the file. */
  from: string;
  to: string;
  /** The file under test/safety/ that must notice, and the group of tests in it. */
  tests: [file: string, group: string];
}

const off = (clause: string, file: string, from: string, to: string, ...tests: Switch["tests"]): Switch => ({
  clause,
  file: `${file}.ts`,
  from,
  to,
  tests,
});

// oxfmt-ignore
export const SWITCHES: Record<string, Switch[]> = {
  "1": [
    off("the annotation must name the object", "engine/features/ownership", " && annotations?.[ANNOTATION.owned] === keyOf(object)", "", "ownership", "only our own"),
    off("a namesake is not removed", "engine/plan/plan", "holdings.filter(({ object }) => isOurs(object))", "holdings", "ownership", "only our own"),
    off("a create overwrites nothing", "kubernetes/client/apply", "resourceVersion = CREATE_ONLY }", "resourceVersion }", "ownership", "only our own"),
  ],
  "2": [
    off("nothing Unknown is removed", "engine/plan/guards", "suspended, unknown,", "suspended,", "unknown", "a list of definitions"),
    off("a failed list gives Unknown", "engine/plan/decide", "...snapshot.unknownCauses,", "", "unknown", "a list of definitions"),
    off("an unreadable definition gives Unknown", "engine/demand/edges", "[...edges, ...possibilities]", "edges", "unknown", "what cannot be understood"),
    off("an invalid feature holds its dependencies", "engine/demand/edges", "mentions?.names ?? []", "[]", "unknown", "an invalid feature"),
    off("absent only if the CRD is", "kubernetes/client/discovery", "if (crd) throw", "if (false) throw", "unknown", "another project's kind"),
    off("a terminating CRD is Unknown", "engine/observe/cluster-reader", "!crd?.metadata.deletionTimestamp", "true", "unknown", "another project's kind"),
    off("an unknown kind is Unknown", "kubernetes/client/discovery", 'return { state: "noSuchKind" }', 'return { state: "absent" }', "unknown", "another project's kind"),
  ],
  "3": [
    off("the grace period", "engine/plan/marks", "snapshot.now >= since + gracePeriodMs", "true", "sweep", "mark, wait, sweep"),
    off("demand clears the mark", "engine/plan/plan", "marks: marked.marks", "marks: { ...snapshot.stored.record.marks, ...marked.marks }", "sweep", "starts the wait again"),
    off("Unknown clears the mark", "engine/plan/marks", 'add(candidate, "unmark", hold.reason)', "marks[key] = stored", "sweep", "starts the wait again"),
    off("suspension holds", "engine/plan/guards", "servesKept, suspended,", "servesKept,", "sweep", "starts the wait again"),
    off("a claimed object changes hands", "engine/plan/installs", 'return "ChangedHands"', "return undefined", "ownership", "an object that moves"),
  ],
  "4": [
    off("orphans wait for a person", "engine/plan/guards", "unknown, orphaned]", "unknown]", "lost-memory", "lost configuration"),
    off("unknown settings hold all", "engine/observe/configuration", "settingsProblem ?? featuresProblem", "featuresProblem", "lost-memory", "lost memory"),
  ],
  "5": [
    off("an observation before the deletes", "engine/execute/execute", "!record && applies.length === 0", "true", "recheck", "demand that returns"),
    off("an observation before each batch", "engine/execute/remove", "batch.flat().length < BATCH_OBJECTS", "true", "recheck", "each batch"),
    off("a delete's preconditions", "kubernetes/client/client", "preconditions: { uid, resourceVersion }, ", "", "ownership", "keep means keep"),
    off("an update's preconditions", "kubernetes/client/apply", "conditionalOn(live, manifest)", "manifest", "recheck", "handed back"),
    off("an observation after the last write", "engine/pass", "if (isIdle(work)) return;", "if (isIdle(work) || this.#done.some(({ action }) => action === 'delete')) return;", "recheck", "demand that returns"),
  ],
  "6": [
    off("keep directives", "engine/plan/guards", "protectedKind, keepDirective,", "protectedKind,", "ownership", "keep means keep"),
    off("other tools' keep directives", "engine/plan/keep", "KEEP_DIRECTIVES.get(key.toLowerCase())", "(/^housekeeper/.test(key) ? KEEP_DIRECTIVES.get(key.toLowerCase()) : undefined)", "ownership", "keep means keep"),
    off("kinds that are never removed", "engine/plan/guards", "[protectedKind, ", "[", "ownership", "keep means keep"),
    off("dependents go first", "engine/plan/sweep", "other.dependsOn.includes(instance.feature)", "false", "ownership", "dependencies"),
    off("dependents that are not ours count", "engine/plan/plan", "groupBy(holdings,", "groupBy(ours,", "ownership", "dependencies"),
  ],
  "7": [
    off("maxRemovals", "engine/plan/sweep", "removable.size > maxRemovals", "false", "sweep", "many at once"),
    off("a cleanup decides", "engine/plan/sweep", "!cleanup && ", "", "sweep", "many at once"),
  ],
  "8": [
    off("recorded before the first write", "engine/execute/apply", "!live && !isRecorded(record, manifest)", "false", "sweep", "forget nothing"),
    off("recorded until confirmed gone", "engine/plan/scopes", "scopes.set(key, recorded)", "continue", "sweep", "forget nothing"),
    off("rights follow the record", "../cli/operations/install/grants", "...stored.record.places,", "", "sweep", "forget nothing"),
  ],
  Lease: [
    off("one writer at a time", "engine/execute/lease", "!(Math.abs(silentFor) < durationMs)", "true", "lease", "twenty passes"),
    off("a requeue request is served", "engine/pass", "if (!requeued) return;", "return;", "lease", "a requeue request"),
    off("an unrenewed Lease is not trusted", "engine/execute/lease", "age > this.#durationMs * TRUST_FOR", "false", "lease", "a holder that stops"),
    off("late deletes are fenced off", "engine/execute/record", "if (lease.mustFence)", "if (false)", "lease", "a holder that stops"),
  ],
};
