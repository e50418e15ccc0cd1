import { Client } from "../../../shared/kubernetes/client/client.ts";
import type { InstallPlan } from "./install-plan.ts";
import { describeObject, keyOf, type KubeObject } from "../../../shared/kubernetes/objects/object.ts";
import type { Problem, Report } from "../../../shared/api/report.ts";
import { checkObjectRules } from "./rule-check.ts";
import { proposalOf } from "../files/overlay-reader.ts";
import { preview, type Snapshot } from "../../../shared/engine/index.ts";
import { lostDemandWarnings } from "../inspect/lost-demand.ts";
import { Discovery } from "../../../shared/kubernetes/client/discovery.ts";
import { mapInParallel } from "../../../shared/util/collections.ts";
import { noticeOf, type Feature, type Template } from "../../../shared/features/feature.ts";
import { readFeatureService } from "../../../shared/features/parse.ts";
import { replicasOf } from "../../../shared/features/replicas.ts";
import { scopeMismatch } from "../../../shared/reading/reader.ts";

/** What `install` can tell of its own effect before it writes anything. */
export async function foresee(
  client: Client,
  plan: InstallPlan,
  standing: readonly KubeObject[],
): Promise<Pick<Report, "problems" | "warnings"> & { notes: string[] }> {
  const problems = await scopeProblems(client, plan.features);
  const warnings = await checkObjectRules(client, plan.features);
  if (standing.length === 0) return { problems, warnings, notes: [] };
  const { report, decision } = await preview(client, { proposed: proposalOf({ objects: plan.laid, definitions: [] }) });
  return {
    problems,
    warnings: [...warnings, ...(await lostDemandWarnings(client, report.features))],
    notes: replicaNotes(
      standing.map((object) => readFeatureService(object)),
      decision.snapshot,
    ),
  };
}

async function scopeProblems(client: Client, features: readonly Feature[]): Promise<Problem[]> {
  const discovery = new Discovery(client);
  const declared = features.flatMap((feature) => feature.templates.map(({ manifest }) => ({ feature, manifest })));
  const problems = await mapInParallel(declared, async ({ feature, manifest }): Promise<Problem[]> => {
    const { apiVersion, kind, metadata } = manifest;
    const resolution = await discovery.resolve({ apiVersion, kind, anyVersion: true }).catch(() => undefined);
    const cause = resolution?.state === "served" && scopeMismatch(resolution.resource, metadata.namespace ?? "");
    return cause ? [noticeOf(feature, "CannotCreate", `${describeObject(manifest)} cannot be created: ${cause}`)] : [];
  });
  return problems.flat();
}

/** A changed count shows in the FeatureService's diff, but applies only to a workload that is created anew. */
function replicaNotes(before: readonly Feature[], { features, inventory }: Snapshot): string[] {
  const startingCount = ({ manifest, replicas }: Template): number => replicas?.initial ?? replicasOf(manifest) ?? 1;
  const earlier = new Map(
    before.flatMap(({ templates }) => templates.map((one) => [keyOf(one.manifest), startingCount(one)])),
  );
  return features
    .flatMap(({ templates }) => templates)
    .flatMap((template) => {
      const key = keyOf(template.manifest);
      const live = inventory.objects.get(key);
      const [count, wanted] = [live && replicasOf(live), startingCount(template)];
      if (!live || count === undefined || count === wanted || (earlier.get(key) ?? wanted) === wanted) return [];
      return `The live count wins, so ${describeObject(live)} stays at ${count} and does not get ${wanted} replicas. Use \`kubectl scale\`, or set spec.replicas with min or max.`;
    });
}
