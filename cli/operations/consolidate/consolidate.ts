import { AddressBook, pointsAt } from "../../../shared/addresses/address-book.ts";
import { emptyReport, type Report, type Warning } from "../../../shared/api/report.ts";
import { kindRef, refOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import { SERVICES, type ObjectType } from "../../../shared/kubernetes/objects/resources.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { InputError } from "../../../shared/util/errors.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { UsageError } from "../../process/exit.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { mergeServices, servesXds, type Service } from "./merge.ts";
import { featureOf, isOurs } from "../../../shared/features/ownership.ts";
import { failureOf, type Reader } from "../../../shared/reading/reader.ts";
import { profileOf } from "../../../shared/add-ons/profile.ts";
import type { ServiceName } from "../../../shared/addresses/service-name.ts";
import { advice } from "../../../shared/util/message.ts";

export interface ConsolidateOptions {
  namespace: string;
  /** Only these Services. */
  only: readonly string[];
  name?: string;
}

export type Consolidation = Report & { services: KubeObject[]; notes: string[] };

/**
 * Works out which Services could be merged into one. It changes nothing, because clients may have the old host names
 * compiled in.
 */
export async function consolidate(
  reader: Reader,
  { namespace, only, name }: ConsolidateOptions,
): Promise<Consolidation> {
  const listing = await reader.list({ type: SERVICES, namespace }, (object) => object as Service);
  const failure = failureOf(listing, SERVICES);
  if (failure) throw new InputError(`cannot list the Services in ${namespace}: ${failure}`);
  const names = listing.items.map(({ metadata }) => metadata.name);
  if (names.length === 0) throw new InputError(`there are no Services in the namespace ${namespace}, if it exists`);
  const missing = only.find((one) => !names.includes(one));
  if (missing) throw new InputError(`there is no Service ${namespace}/${missing}${didYouMean(missing, names)}`);

  const groups = mergeServices(
    listing.items.filter(({ metadata }) => only.length === 0 || only.includes(metadata.name)),
    name,
  );
  if (name && groups.length > 1)
    throw new UsageError("--name fits one set of Services, and there are several: name those to merge");
  const result: Consolidation = { ...emptyReport(true), services: [], notes: [] };
  if (groups.length === 0)
    result.notes.push(`No two${only.length > 0 ? " of these" : ""} Services in ${namespace} have the same selector.`);

  const replaced: Replaced[] = [];
  for (const group of groups) {
    const [first] = group.replaces;
    const all = group.replaces.map(({ metadata }) => metadata.name);
    if ("clashes" in group || (name && names.includes(name) && !all.includes(name))) {
      const clashes = "clashes" in group ? group.clashes : [`another Service is named ${name}`];
      const subject = first ? refOf(first) : kindRef(SERVICES, namespace);
      result.problems.push(
        ...clashes.map((clash) => ({
          subject,
          reason: "Refused" as const,
          message: `cannot merge ${all.join(", ")}: ${clash}`,
        })),
      );
      continue;
    }
    const kept = group.service.metadata.name;
    result.services.push(group.service);
    replaced.push(...all.map((one) => ({ namespace, name: one, stays: one === kept })));
    result.warnings.push(...group.replaces.flatMap(ownedWarning));
    const going = all.filter((one) => one !== kept);
    result.notes.push(
      advice`${kept} can replace ${all.join(", ")}. Once no client uses the old names: ${nextStep("kubectl", "-n", namespace, "delete", "service", ...going)}`,
    );
    if (first && servesXds(first) && first.metadata.name !== kept) {
      result.notes.push(
        `Kusk builds no fleet while two Services have the xDS labels, so delete ${first.metadata.name} as you apply this.`,
      );
    }
  }
  if (replaced.length === 0) return result;
  result.notes.push(
    "Host names compiled into a client cannot be found. Kusk up to v1.5.0 has those of its auth and validator Services.",
  );
  result.warnings.push(...(await referenceWarnings(reader, replaced)));
  return result;
}

function ownedWarning(service: KubeObject): Warning[] {
  if (!isOurs(service)) return [];
  const feature = featureOf(service);
  const message = advice`the feature ${feature} would put it back; instead of deleting it, run ${nextStep("housekeeper", "disable", feature)}`;
  return [{ subject: refOf(service), reason: "StillNamed", message }];
}

async function referenceWarnings(reader: Reader, replaced: readonly Replaced[]): Promise<Warning[]> {
  const book = new AddressBook(replaced);
  const warnings = await mapInParallel(REFERRING_KINDS, async (type): Promise<Warning[]> => {
    const listing = await reader.list({ type, anyVersion: true, large: true }, (object) =>
      referencesIn(object, replaced, book).map((message): Warning => ({
        subject: refOf(object),
        reason: "StillNamed",
        message,
      })),
    );
    if (listing.state !== "failed") return listing.items.flat();
    const message = `it could not be searched for the old names: ${listing.message}`;
    return [...listing.items.flat(), { subject: kindRef(type), reason: "StillNamed", message }];
  });
  return warnings.flat();
}

/** The kinds in which a Service's name is commonly written. */
const REFERRING_KINDS: ObjectType[] = Object.entries({
  v1: "ConfigMap Pod",
  "apps/v1": "Deployment StatefulSet DaemonSet",
  "batch/v1": "CronJob Job",
  "networking.k8s.io/v1": "Ingress",
  "gateway.networking.k8s.io/v1": "HTTPRoute GRPCRoute TLSRoute TCPRoute",
  "gateway.kusk.io/v1alpha1": "API StaticRoute",
  "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
  "apiextensions.k8s.io/v1": "CustomResourceDefinition",
  "apiregistration.k8s.io/v1": "APIService",
}).flatMap(([apiVersion, kinds]) => kinds.split(" ").map((kind) => ({ apiVersion, kind })));

/** A Service that a merge replaces. The merged one may take its name. */
interface Replaced extends ServiceName {
  stays: boolean;
}

/** Says where an object names each of these Services, which `book` holds. It is the search that finds callers. */
function referencesIn(object: KubeObject, services: readonly Replaced[], book: AddressBook): string[] {
  // What a controller made is reported through its owner.
  if (object.metadata.ownerReferences?.some(({ controller }) => controller) && ["Pod", "Job"].includes(object.kind))
    return [];
  const { mentions, namespaces, ref, cutOff } = profileOf(object, { book });
  const homes = [ref.namespace, ...namespaces];
  const found = services.flatMap((service) => {
    const mention = mentions.find((one) =>
      homes.some((home) => pointsAt({ ...one, isLoneWord: false }, service, home)),
    );
    return mention ? `${mention.at} names the Service ${service.name}${service.stays ? ", whose name stays" : ""}` : [];
  });
  return cutOff ? [...found, `not all of it was searched for the old names: ${cutOff}`] : found;
}
