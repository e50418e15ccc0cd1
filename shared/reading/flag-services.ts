import type { Installation } from "../api/installation.ts";
import { ANNOTATION, FLAG_SERVICES } from "../api/names.ts";
import type { Problem, Warning } from "../api/report.ts";
import type { Settings } from "../api/settings.ts";
import { kindRef, type KubeObject } from "../kubernetes/objects/object.ts";
import { CONFIG_MAPS, DEPLOYMENTS } from "../kubernetes/objects/resources.ts";
import { hasDataExtension } from "../openapi/text.ts";
import { asObject, getIn } from "../util/json.ts";
import { noticeOf, type Feature } from "../features/feature.ts";
import { readFlagService } from "../features/parse.ts";
import { failureOf, whole, type Listing, type Reader } from "./reader.ts";
import type { FeatureKindState } from "./state.ts";

const DEFAULT_FLAG_FILE = "flags.json";

export interface FlagServices {
  problems: Problem[];
  warnings: Warning[];
  features: Feature[];
  state: FeatureKindState;
}

export async function observeFlagServices(
  reader: Reader,
  listing: Listing<KubeObject>,
  { flagNamespace }: Settings,
  installation: Installation | undefined,
): Promise<FlagServices> {
  const crd = listing.state === "complete" ? listing.crd : undefined;
  const context = { flagNamespace, installation, crdUid: crd?.metadata.uid ?? "" };
  const found: FlagServices = { features: [], state: { crd }, problems: [], warnings: [] };

  const failure = failureOf(listing, FLAG_SERVICES);
  if (failure !== undefined) {
    found.problems.push({
      subject: kindRef(FLAG_SERVICES),
      reason: "ReadFailed",
      message: `it could not be read: ${failure}`,
    });
    // FlagServices that go with their CRD leave orphans, which wait for `housekeeper cleanup`.
    const going = listing.state === "failed" && listing.cause === "terminating";
    if (!going) found.state.listFailure = `FlagServices could not be read: ${failure}`;
    return found;
  }

  found.features = await Promise.all(
    listing.items.map(async (object): Promise<Feature> => {
      const feature = readFlagService(object, { ...context, files: [] });
      const configMap = getIn(object, ["spec", "configMap"]);
      if (feature.fault || typeof configMap !== "string") return feature;

      const flags = await flagFiles(reader, object, configMap);
      if ("failure" in flags) {
        const message = `its ConfigMap ${configMap} could not be read: ${flags.failure}`;
        return { ...feature, fault: { reason: "ReadFailed", message } };
      }
      if (flags.missing) {
        const message = `the ConfigMap ${configMap} is missing, or has no key ending in .json, .yaml or .yml`;
        found.warnings.push(noticeOf(feature, "FlagsMissing", message));
      }
      return readFlagService(object, { ...context, files: flags.files });
    }),
  );
  return found;
}

/** While the ConfigMap is missing, the Deployment keeps the files that it has: new arguments would replace working pods. */
async function flagFiles(
  reader: Reader,
  { metadata: { namespace, name } }: KubeObject,
  configMap: string,
): Promise<{ files: string[]; missing: boolean } | { failure: string }> {
  const flags = await reader.list({ type: CONFIG_MAPS, namespace, name: configMap }, ({ data, binaryData }) =>
    Object.keys({ ...asObject(data), ...asObject(binaryData) }),
  );
  if (flags.state === "failed") return { failure: flags.message };
  const files = flags.items.flat().filter(hasDataExtension).toSorted();
  if (files.length > 0) return { files, missing: false };

  const running = await reader.list({ type: DEPLOYMENTS, namespace, name }, whole);
  if (running.state === "failed") return { failure: running.message };
  const former = running.items[0]?.metadata.annotations?.[ANNOTATION.flagFiles] || DEFAULT_FLAG_FILE;
  return { files: former.split(","), missing: true };
}
