import { describePossibleCallers, type ChangeReason } from "../../../api/report.ts";
import { endOfDoubt, type Sleep } from "../../../api/sleep.ts";
import { refKey, type KubeObject } from "../../../kubernetes/objects/object.ts";
import { indexBy } from "../../../util/collections.ts";
import { parseDuration, toSeconds } from "../../../util/duration.ts";
import { clip } from "../../../util/text.ts";
import { isNeverRemoved, keepDirectiveOn, whyNeverSleeps } from "../../features/keep.ts";
import type { Snapshot } from "../../observe/snapshot.ts";
import type { Instance } from "../../render/instance.ts";
import { vanishedInstance } from "../../render/ownerless.ts";

/** Rule 13, "what would hold a sleep ends it". So the order in which two objects arrive does not decide. */

/** How one stored sleep stands. */
export interface Standing {
  /** The instance that lists the workload, or else the one that put it to sleep. */
  instance: Instance;
  isListed: boolean;
  /** Why it must be woken. */
  ending?: { reason: ChangeReason; cause?: string };
  doubtedSince?: string;
}

type Present = ReadonlyMap<Instance, KubeObject[]>;

export class SleepStandings {
  readonly #snapshot: Snapshot;
  readonly #byId: ReadonlyMap<string, Instance>;
  /** By feature: an instance of it that has something running. */
  readonly #running: ReadonlyMap<string, Instance>;
  readonly #runningDependents: ReadonlyMap<string, Instance[]>;
  /** By the key of a workload that a policy leaves alone: why. */
  readonly #exempt: ReadonlyMap<string, string>;
  /** By the key of each workload with a stored sleep. */
  readonly all: ReadonlyMap<string, Standing>;

  constructor(present: Present, snapshot: Snapshot) {
    const instances = [...present.keys()];
    const running = instances.filter((one) => present.get(one)?.some((object) => !isNeverRemoved(object)));
    const exemptions = [...snapshot.coverage.values()].flatMap((coverage) => coverage.exemptions);
    this.#snapshot = snapshot;
    this.#byId = new Map(instances.map((one) => [one.id, one]));
    this.#running = new Map(running.map((one) => [one.feature, one]));
    this.#runningDependents = indexBy(running, ({ dependsOn }) => dependsOn);
    this.#exempt = new Map(
      exemptions.flatMap(({ workloads, message }) => workloads.map((ref) => [refKey(ref), message])),
    );

    const listers = indexBy(instances, ({ workloads }) => workloads.keys());
    this.all = new Map(
      Object.entries(snapshot.stored.memory?.sleeping ?? {}).map(([key, sleep]) => {
        const all = listers.get(key) ?? [];
        const lister = all.find(({ demand }) => demand === "Needed") ?? all.at(-1);
        return [key, lister ? this.#ofListed(key, sleep, lister) : this.#ofUnlisted(key, sleep)];
      }),
    );
  }

  /** The fingerprints of the possible callers that a sleep of this instance would overrule. */
  ruledOutBy(instance: Instance): string[] {
    return this.#suspectedAmong(instance).flatMap(
      ({ id }) => this.#snapshot.callers.get(id)?.suspicion.fingerprints ?? [],
    );
  }

  /** Itself, and whatever runs and needs it: what may be in use still needs what it calls. */
  #suspectedAmong(instance: Instance): Instance[] {
    const users = new Set([instance]);
    for (const { through } of users)
      for (const user of through.flatMap((id) => this.#running.get(id) ?? [])) users.add(user);
    return [...users];
  }

  #ofListed(key: string, sleep: Sleep, instance: Instance): Standing {
    const standing = { instance, isListed: true };
    if (instance.demand === "Needed") return { ...standing, ending: { reason: "Needed" } };
    const ending = this.#holdOn(key, sleep, instance);
    if (ending) return { ...standing, ending };
    return instance.demand === "Unknown" ? this.#inDoubt(standing, sleep, instance.unknownBecause) : standing;
  }

  #ofUnlisted(key: string, sleep: Sleep): Standing {
    const { featuresUnread, pruneBlockedReason } = this.#snapshot;
    const instance = this.#byId.get(sleep.feature) ?? vanishedInstance(sleep.feature, this.#snapshot);
    const standing = { instance, isListed: false };
    // A feature that cannot be read may well list it still.
    const doubt = instance.faulty ?? (featuresUnread && !instance.group ? pruneBlockedReason : undefined);
    if (doubt) return this.#inDoubt(standing, sleep, doubt);
    const cause = this.#exempt.get(key) ?? `no ${instance.group ? "policy covers" : "feature lists"} it any more`;
    return { ...standing, ending: { reason: instance.unusedReason === "Orphaned" ? "Orphaned" : "Dropped", cause } };
  }

  #inDoubt(standing: Standing, sleep: Sleep, why = ""): Standing {
    const { now, passBeganAt, settings } = this.#snapshot;
    const { instance } = standing;
    if (instance.wakesAreSuspended) return standing;
    const doubtedSince = sleep.doubtedSince ?? new Date(now).toISOString();
    const isDeclared = instance.unusedReason !== "Orphaned" && instance.unusedReason !== "Deleted";
    const gracePeriodMs = isDeclared ? instance.gracePeriodMs : (parseDuration(settings.gracePeriod) ?? 0);
    // Even with no grace period, one failed read is not a doubt that has lasted.
    const hasLasted = Date.parse(doubtedSince) < passBeganAt && now >= endOfDoubt(doubtedSince, gracePeriodMs);
    if (!hasLasted) return { ...standing, doubtedSince };
    const cause = `it has been unknown since ${toSeconds(doubtedSince)} whether it is needed (${clip(why, 300)})`;
    return { ...standing, doubtedSince, ending: { reason: "Unknown", cause } };
  }

  #holdOn(key: string, sleep: Sleep, instance: Instance): Standing["ending"] {
    const { workloads, holdsData, callers, coverage } = this.#snapshot;
    const live = workloads.get(key);
    if (!live) return undefined;
    const [directive, protection] = [keepDirectiveOn(live), whyNeverSleeps(live)];
    if (directive) return { reason: "Kept", cause: `it is marked ${directive}` };
    if (protection) return { reason: "Protected", cause: protection };
    const [dependent] = this.#runningDependents.get(instance.feature) ?? [];
    if (dependent) return { reason: "DependentsRemain", cause: `${dependent.feature} depends on it, and runs` };

    // A failed read makes things look hidden that are not, so those wait like any other doubt.
    if (callers.get(instance.id)?.isPartial || coverage.get(instance.group ?? "")?.unknownBecause) return undefined;
    const ruledOut = new Set(sleep.ruledOut);
    for (const { id } of instance.unusedReason === "Disabled" ? [] : this.#suspectedAmong(instance)) {
      const { listed = [], fingerprints = [] } = callers.get(id)?.suspicion ?? {};
      const arrived = fingerprints.findIndex((one) => !ruledOut.has(one));
      if (arrived < 0) continue;
      const newcomer = listed[arrived];
      const doubt = newcomer ? describePossibleCallers([newcomer]) : "its possible callers have changed";
      return { reason: "PossibleCallers", cause: id === instance.id ? doubt : `${id} needs it, and ${doubt}` };
    }
    // An earlier release did not ask, and what its sleep lost does not come back.
    const loss = sleep.ruledOut && !instance.discardsData && holdsData.get(key);
    return loss ? { reason: "HoldsData", cause: loss } : undefined;
  }
}
