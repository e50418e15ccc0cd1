import { hash } from "node:crypto";
import { NEEDS_LISTED, type PossibleCaller } from "../api/report.ts";
import { refKey } from "../kubernetes/objects/object.ts";
import type { Profile } from "./profile.ts";

/** One possible caller. Many add-ons can share it. */
export interface Suspect {
  caller: PossibleCaller;
  /** Unset if it is the add-on's own Service or pod. */
  profile?: Profile;
  /** Changes when it is made anew, and with its pod template. */
  fingerprint: number;
}

/** What is kept of an add-on's possible callers, in a size that does not depend on their number. */
export interface Suspicion {
  /** The nearest first. */
  listed: PossibleCaller[];
  count: number;
  /** One for each, and the listed ones first. The last stands for all the rest, and so changes when any of those does. */
  fingerprints: string[];
}

export const NO_SUSPICION: Suspicion = { listed: [], count: 0, fingerprints: [] };

export const MAX_FINGERPRINTS = 20;
const FINGERPRINT_RANGE = 2 ** 40;

/** Fingerprints are stored with a sleep. Changing how they are made would wake what slept in spite of a possible caller. */
export function suspectOf(caller: PossibleCaller, profile?: Profile): Suspect {
  const identity = profile ? [profile.key, profile.uid, profile.revision] : [refKey(caller.source), caller.message];
  return { caller, profile, fingerprint: parseInt(hash("sha256", identity.join()).slice(0, 10), 16) };
}

export function suspicionOf(suspects: Iterable<Suspect>, room: number): Suspicion {
  const [listed, fingerprints] = [new Array<PossibleCaller>(), new Array<number>()];
  let count = 0;
  for (const { caller, fingerprint } of suspects) {
    if (count < room) listed.push(caller);
    const place = Math.min(count++, MAX_FINGERPRINTS);
    fingerprints[place] = ((fingerprints[place] ?? 0) + fingerprint) % FINGERPRINT_RANGE;
  }
  return { listed, count, fingerprints: fingerprints.map((one) => one.toString(36)) };
}

export function joinedSuspicion(near: Suspicion, far: Suspicion): Suspicion {
  return {
    listed: [...near.listed, ...far.listed].slice(0, Math.max(NEEDS_LISTED, near.listed.length, far.listed.length)),
    count: near.count + far.count,
    fingerprints: [...near.fingerprints, ...far.fingerprints],
  };
}
