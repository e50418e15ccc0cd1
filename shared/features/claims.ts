import { countOf, countToWakeWith, objectOfWorkload, workloadOfKey } from "../api/sleep.ts";
import { objectKeysOf, type Declared, type Feature } from "./feature.ts";
import { keepDirectiveOn, whyNeverSleeps } from "./keep.ts";
import { isOurs } from "./ownership.ts";
import { describeObject, keyOf, type KubeObject } from "../kubernetes/objects/object.ts";
import { groupBy, indexBy } from "../util/collections.ts";
import { INSTANCE } from "../api/placeholders.ts";
import { storedSleep, type StoredRecord } from "../api/stored.ts";
import { isAlias } from "../api/record.ts";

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
}

export const ROOT: Standing = { via: [] };

/** Which units each object is part of. */
export class Claims {
  readonly #claimants: ReadonlyMap<string, Declared[]>;
  readonly #stored: StoredRecord;
  readonly #live: ReadonlyMap<string, KubeObject | null>;

  constructor(units: readonly Declared[], stored: StoredRecord, live: ReadonlyMap<string, KubeObject | null>) {
    this.#claimants = indexBy(units, objectKeysOf);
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

  #ofObject(key: string, isKnown: (unit: Declared) => boolean): Standing {
    const claimants = this.#claimants.get(key)?.filter(isKnown) ?? [];
    const [live, sleep] = [this.#live.get(key), storedSleep({ stored: this.#stored }, key)];
    // In `scan`, an add-on stands for whichever unit has its workloads.
    const unowned = claimants.filter(({ owner }) => !owner);
    const via = (unowned.length > 0 ? unowned : claimants).map((unit) => unit.key);
    if (sleep && live && countToWakeWith(sleep, live)) return { via: via.length > 0 ? via : [sleep.feature] };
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
