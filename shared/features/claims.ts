import { countOf, countToWakeWith, objectOfWorkload, workloadOfKey } from "../api/sleep.ts";
import { objectKeysOf, type Declared, type Feature } from "./feature.ts";
import { keepDirectiveOn, whyNeverSleeps } from "./keep.ts";
import { isOurs } from "./ownership.ts";
import { describeObject, keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { groupBy, indexBy } from "../util/collections.ts";
import { INSTANCE } from "../api/placeholders.ts";
import { storedSleep, type StoredRecord } from "../api/stored.ts";
import { isAlias } from "../api/record.ts";
import { parseUnitKey } from "../api/unit-id.ts";

/** How an object that asks for something stands to the units. */
export interface Standing {
  /** The keys of the units that it is part of. If there are none it is a root, and what it asks for is needed. */
  via: readonly string[];
  /** Set if it is a workload that runs now, and that its unit could put to sleep. */
  isRunning?: boolean;
}

export interface Holder {
  key: string;
  /** The feature that made it, where its key does not tell. */
  madeBy?: string;
  /** The one workload that it belongs to, as a Pod or a ConfigMap may. */
  partOf?: string;
  /** Set if what it calls follows its callers, and it calls only for the sake of these workloads. */
  behind?: readonly Behind[];
}

export interface Behind {
  key: string;
  isAtRest: boolean;
}

export const ROOT: Standing = { via: [] };

/** Which units each object is part of. */
export class Claims {
  readonly #claimants: ReadonlyMap<string, Declared[]>;
  /** By workload. To anything that does not follow its callers, an application is a root even while it sleeps. */
  readonly #applications: ReadonlyMap<string, Declared[]>;
  readonly #stored: StoredRecord;
  readonly #live: ReadonlyMap<string, KubeObject | null>;

  constructor(units: readonly Declared[], stored: StoredRecord, live: ReadonlyMap<string, KubeObject | null>) {
    this.#claimants = indexBy(units, (unit) => (unit.id.application ? [] : objectKeysOf(unit)));
    this.#applications = indexBy(units, ({ id, workloads }) => (id.application ? workloads : []));
    this.#stored = stored;
    this.#live = live;
  }

  /** A pass knows no add-on that nothing covers. So to what passes look after, such a caller is a root in `scan` too. */
  of({ key, madeBy, partOf }: Holder, target?: Declared): Standing {
    if (madeBy) return { via: [madeBy] };
    const isKnown = (unit: Declared): boolean =>
      isLookedAfter(unit) || (target !== undefined && !isLookedAfter(target));
    const own = this.#ofObject(key, isKnown);
    if (own !== ROOT || !partOf) return own;
    // A ConfigMap would outlast a workload that we delete, and then ask for all that went with it.
    const live = this.#live.get(partOf);
    const isScaled =
      live && !isOurs(live) && this.#claimants.get(partOf)?.every(({ workloads }) => workloads.has(partOf));
    return isScaled ? this.#ofObject(partOf, isKnown) : ROOT;
  }

  /**
   * Undefined if all that is behind it is at rest by someone else's doing. An application that runs is a root to an add-on,
   * which goes only once its pods have. `isForeseen` is for a preview that looks past that.
   */
  traced(holder: Holder, target: Declared, isForeseen: (application: string) => boolean): Standing | undefined {
    const { key, behind, madeBy } = holder;
    if (!behind || madeBy || this.#claimants.get(key)?.some(({ workloads }) => !workloads.has(key)))
      return this.of(holder, target);
    const standings = behind.flatMap((one): Standing[] => {
      const [live, application] = [this.#live.get(one.key), this.#applications.get(one.key)?.[0]?.key];
      if (one.isAtRest && !(live && countToWakeWith(storedSleep({ stored: this.#stored }, one.key), live))) return [];
      if (!application || !live) return [this.of(one, target)];
      const isTraced = one.isAtRest || target.id.application !== undefined || isForeseen(application);
      return [isTraced ? { via: [application], isRunning: countOf(live) > 0 } : ROOT];
    });
    if (standings.length === 0) return undefined;
    if (standings.includes(ROOT)) return ROOT;
    return {
      via: [...new Set(standings.flatMap(({ via }) => via))],
      isRunning: standings.some((one) => one.isRunning),
    };
  }

  /** Whether a unit that passes look after has this workload. */
  has(key: string): boolean {
    return this.#applications.has(key) || this.#claimants.has(key);
  }

  #ofObject(key: string, isKnown: (unit: Declared) => boolean): Standing {
    const claimants = this.#claimants.get(key)?.filter(isKnown) ?? [];
    const [live, sleep] = [this.#live.get(key), storedSleep({ stored: this.#stored }, key)];
    // In `scan`, an add-on stands for whichever unit has its workloads.
    const unowned = claimants.filter(({ owner }) => !owner);
    const via = (unowned.length > 0 ? unowned : claimants).map((unit) => unit.key);
    if (sleep && live && countToWakeWith(sleep, live))
      return via.length > 0 ? { via } : parseUnitKey(sleep.feature).application ? ROOT : { via: [sleep.feature] };
    if (claimants.some(({ workloads }) => !workloads.has(key)) || (live && isOurs(live) && via.length > 0))
      return { via };
    // What we will never stop, or did not stop, may call at any time.
    const canSleep = live && countOf(live) > 0 && workloadOfKey(key) && !keepDirectiveOn(live) && !whyNeverSleeps(live);
    return canSleep && via.length > 0 ? { via, isRunning: true } : ROOT;
  }
}

function isLookedAfter({ owner, partOf }: Declared): boolean {
  return (owner ?? partOf) !== undefined;
}

/** An object that more than one feature declares. */
export interface OwnershipConflict {
  key: string;
  features: string[];
  message: string;
}

/** Listing a workload under `scaleToZero` is a claim to it too. */
export function ownershipConflicts(features: readonly Feature[]): OwnershipConflict[] {
  const claims = features.flatMap(({ id, spec, templates }) =>
    [...templates.map(({ manifest }) => manifest), ...(spec.scaleToZero ?? []).map(objectOfWorkload)].map((object) => ({
      id,
      object,
    })),
  );
  return [...groupBy(claims, ({ object }) => keyOf(object))].flatMap(([key, group]) => {
    const ids = group.map(({ id }) => id);
    // Instance names differ between features.
    if (ids.length < 2 || !group[0] || key.includes(INSTANCE) || isAlias(group[0].object)) return [];
    return { key, features: ids, message: `${describeObject(group[0].object)} is declared by ${ids.join(" and ")}` };
  });
}
