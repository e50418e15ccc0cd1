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
    off("the annotation must name the object", "model/ownership", " && annotations?.[ANNOTATION.owned] === keyOf(object)", "", "ownership", "only our own"),
    off("a namesake is not removed", "plan/plan", "holdings.filter(({ object }) => isOurs(object))", "holdings", "ownership", "only our own"),
    off("a create overwrites nothing", "execute/stored", "resourceVersion = CREATE_ONLY }", "resourceVersion }", "ownership", "only our own"),
  ],
  "2": [
    off("nothing Unknown is removed", "plan/guards", "suspended, unknown,", "suspended,", "unknown", "a list of definitions"),
    off("a failed list is a doubt", "plan/decide", "...world.doubts,", "", "unknown", "a list of definitions"),
    off("an unreadable definition is a doubt", "demand/claims", "[...claims, ...possibilities]", "claims", "unknown", "what cannot be understood"),
    off("an invalid feature holds its dependencies", "demand/claims", "mentions?.names ?? []", "[]", "unknown", "an invalid feature"),
    off("absent only if the CRD is", "kubernetes/discovery", "if (crd) throw", "if (false) throw", "unknown", "another project's kind"),
    off("a terminating CRD is Unknown", "observe/cluster-reader", "!crd?.metadata.deletionTimestamp", "true", "unknown", "another project's kind"),
    off("an unknown kind is Unknown", "kubernetes/discovery", 'return { state: "noSuchKind" }', 'return { state: "absent" }', "unknown", "another project's kind"),
  ],
  "3": [
    off("the grace period", "plan/marks", "world.now >= since + gracePeriodMs", "true", "sweep", "mark, wait, sweep"),
    off("demand clears the mark", "plan/plan", "marks: marked.marks", "marks: { ...world.stored.record.marks, ...marked.marks }", "sweep", "starts the wait again"),
    off("Unknown clears the mark", "plan/marks", 'add(candidate, "unmark", hold.reason)', "marks[key] = stored", "sweep", "starts the wait again"),
    off("suspension holds", "plan/guards", "servesKept, suspended,", "servesKept,", "sweep", "starts the wait again"),
    off("a claimed object changes hands", "plan/installs", 'return "ChangedHands"', "return undefined", "ownership", "an object that moves"),
  ],
  "4": [
    off("orphans wait for a person", "plan/guards", "unknown, orphaned]", "unknown]", "lost-memory", "lost configuration"),
    off("unknown settings hold all", "observe/configuration", "settingsProblem ?? featuresProblem", "featuresProblem", "lost-memory", "lost memory"),
  ],
  "5": [
    off("a look before the deletes", "reconcile/rounds", "!work.record && work.applies.length === 0", "true", "look-again", "demand that returns"),
    off("a look before each batch", "execute/remove", "batch.flat().length < BATCH_OBJECTS", "true", "look-again", "each batch"),
    off("a delete's preconditions", "kubernetes/client", "preconditions: { uid, resourceVersion }, ", "", "ownership", "keep means keep"),
    off("an update's preconditions", "execute/apply", "conditionalOn(live, manifest)", "manifest", "look-again", "handed back"),
    off("a look after the last write", "reconcile/pass", "decision, work, this.#options);", "decision, work, this.#options); if (this.#journal.done.some(({ action }) => action === 'delete')) return;", "look-again", "demand that returns"),
  ],
  "6": [
    off("keep marks", "plan/guards", "protectedKind, keepMark,", "protectedKind,", "ownership", "keep means keep"),
    off("other tools' keep marks", "plan/keep", "KEEP_MARKS.get(key.toLowerCase())", "(/^housekeeper/.test(key) ? KEEP_MARKS.get(key.toLowerCase()) : undefined)", "ownership", "keep means keep"),
    off("kinds that are never removed", "plan/guards", "[protectedKind, ", "[", "ownership", "keep means keep"),
    off("dependents go first", "plan/sweep", "other.dependsOn.includes(instance.feature)", "false", "ownership", "dependencies"),
    off("dependents that are not ours count", "plan/plan", "groupBy(holdings,", "groupBy(ours,", "ownership", "dependencies"),
  ],
  "7": [
    off("maxRemovals", "plan/sweep", "removable.size > maxRemovals", "false", "sweep", "many at once"),
    off("a cleanup decides", "plan/sweep", "!cleanup && ", "", "sweep", "many at once"),
  ],
  "8": [
    off("recorded before the first write", "execute/round", "!live && !isRecorded(world.stored.record, manifest)", "false", "sweep", "forget nothing"),
    off("recorded until confirmed gone", "plan/places", "places.set(key, recorded)", "continue", "sweep", "forget nothing"),
    off("rights follow the record", "install/grants", "...stored.record.places,", "", "sweep", "forget nothing"),
  ],
  Lease: [
    off("one writer at a time", "reconcile/lease", "!(Math.abs(silentFor) < durationMs)", "true", "lease", "twenty passes"),
    off("word is answered", "reconcile/pass", "if (!woken) return;", "return;", "lease", "word left"),
    off("an unrenewed Lease is not trusted", "reconcile/lease", "age > this.#durationMs * TRUST_FOR", "false", "lease", "a holder that stops"),
    off("late deletes are fenced off", "execute/round", "if (authority.mustFence)", "if (false)", "lease", "a holder that stops"),
  ],
};
