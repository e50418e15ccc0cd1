import { addOnsAmong, isAddOn } from "../../../shared/add-ons/add-on.ts";
import { type Prices } from "./cost.ts";
import type { Profile } from "../../../shared/add-ons/profile.ts";
import { CLUSTER_REF, type Problem, type Warning } from "../../../shared/api/report.ts";
import { survey } from "../../../shared/engine/index.ts";
import type { Client } from "../../../shared/kubernetes/client/client.ts";
import { kindRef, refKey, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { NAMESPACES, VOLUME_CLAIMS } from "../../../shared/kubernetes/objects/resources.ts";
import { groupBy } from "../../../shared/util/collections.ts";
import { isOperatorsPod } from "./advice.ts";
import { fallingBackTo, withProgress } from "./readers.ts";
import { isPrometheus, prometheusAmong } from "./traffic.ts";
import { ClusterReader } from "../../../shared/reading/cluster-reader.ts";
import { whole, type Reader } from "../../../shared/reading/reader.ts";
import { suggest, type SavingOptions, type Savings } from "./savings.ts";
import { mayBePreview } from "./suggested-policy.ts";
import { keepsOutline } from "../../../shared/add-ons/applications.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { candidateOf, type ScanCandidate } from "./candidate.ts";

export interface Scan {
  candidates: ScanCandidate[];
  savings: Savings;
  /** Set if only this namespace's add-ons are listed. */
  namespace?: string;
  prices: Prices;
  /** With no `--prometheus`: the value for it, if the cluster has one. */
  prometheus?: string;
  /** A SleepPolicy to start from, if many of the add-ons' namespaces share a label. */
  policy?: KubeObject;
  problems: Problem[];
  /** The objects that could not be searched whole. */
  warnings: Warning[];
}

export interface ScanOptions extends SavingOptions {
  /** Only the add-ons in it are listed. Their callers are looked for everywhere. */
  namespace?: string;
  readSecrets?: boolean;
  /** How many callers, and how many possible callers, each add-on lists. */
  listed?: number;
  onProgress: (message: string) => void;
}

/** Finds the add-ons, and who calls each. It only reads, and needs no installation. */
export function scan(client: Client, options: ScanOptions): Promise<Scan> {
  return scanWith(new ClusterReader(client), options);
}

export async function scanWith(base: Reader, options: ScanOptions): Promise<Scan> {
  const { prices, namespace, onProgress } = options;
  const counted = withProgress(base, onProgress);
  const reader = namespace ? fallingBackTo(namespace, counted) : counted;
  const namespaces = await reader.list({ type: NAMESPACES, name: namespace, metadataOnly: true }, whole);
  if (namespace && namespaces.state === "complete" && namespaces.items.length === 0) {
    const all = await reader.list({ type: NAMESPACES, metadataOnly: true }, ({ metadata }) => metadata.name);
    throw new InputError(`there is no namespace ${namespace}${didYouMean(namespace, all.items)}`);
  }
  const previews = new Set(namespaces.items.filter(mayBePreview).map(({ metadata }) => metadata.name));
  const isListed = (profile: Profile): boolean =>
    (isAddOn(profile) || isOperatorsPod(profile)) && profile.ref.namespace === (namespace ?? profile.ref.namespace);
  const [surveyed, claims] = await Promise.all([
    survey(reader, {
      ...options,
      keeps: (object, profile) => isListed(profile) || isPrometheus(object) || keepsOutline(profile, previews),
      choose: (found) => addOnsAmong(found.survey, found.survey.workloads.filter(isListed)),
    }),
    reader.list({ type: VOLUME_CLAIMS, namespace }, whole),
  ]);
  const { addOns, search, snapshot, warnings } = surveyed;
  const prometheus = options.meter ? undefined : prometheusAmong(search.objects.values());

  const problems = [...search.problems];
  if (claims.state === "failed" && addOns.length > 0) {
    const message = `it could not be listed, so storage may be missing from the costs: ${claims.message}`;
    problems.push({ subject: kindRef(VOLUME_CLAIMS), reason: "ReadFailed", message });
  }
  if (options.meter?.failure)
    problems.push({ subject: CLUSTER_REF, reason: "ReadFailed", message: options.meter.failure });
  const claimsIn = groupBy(claims.items, ({ metadata }) => metadata.namespace);
  const candidates = addOns.map((one) =>
    candidateOf(one, claimsIn.get(one.addOn.name.namespace) ?? [], snapshot, { ...options, prometheus }),
  );
  const { savings, policy, sleepers } = await suggest(candidates, namespaces.items, surveyed, options);
  for (const one of candidates) one.sleepsWith = one.workloads.map((ref) => sleepers.get(refKey(ref))).find(Boolean);
  return { candidates, savings, namespace, prices, prometheus, policy, problems, warnings };
}
