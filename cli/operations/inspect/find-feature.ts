import { type Snapshot } from "../../../shared/engine/index.ts";
import { didYouMean } from "../../../shared/util/text.ts";
import { InputError } from "../../../shared/util/errors.ts";
import type { Feature } from "../../../shared/features/feature.ts";
import { FEATURE_SERVICE_KIND } from "../../../shared/features/kinds.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { advice } from "../../../shared/util/message.ts";

export function findFeature(snapshot: Snapshot, name: string): Feature {
  const { declared, pruneBlockedReason } = snapshot;
  const features = [...snapshot.features, ...snapshot.policies];
  const feature =
    features.find(({ id }) => id === name) ??
    declared.find(({ key }) => key === name)?.owner ??
    features.find(({ object }) => object.metadata.name === name);
  if (feature) return feature;
  const ids = features.map(({ id }) => id);
  if (ids.length === 0 && pruneBlockedReason) throw new InputError(pruneBlockedReason);
  const known =
    ids.length > 0
      ? `there are: ${ids.slice(0, 20).join(", ")}`
      : advice`there are none; run ${nextStep("housekeeper", "install")}`;
  throw new InputError(advice`there is no feature "${name}"${didYouMean(name, ids)}; ${known}`);
}

export function findFeatureService(snapshot: Snapshot, name: string): Feature {
  const feature = findFeature(snapshot, name);
  if (feature.kind !== FEATURE_SERVICE_KIND)
    throw new InputError(`${feature.id} is not a FeatureService; edit or delete it with kubectl`);
  return feature;
}
