import { ok, warning, type CheckResult } from "./finding.ts";
import type { StackDiagnosis } from "./stack.ts";
import { countOf } from "../../../shared/api/sleep.ts";
import { Client } from "../../../shared/kubernetes/client/client.ts";
import type { Configuration } from "../../../shared/reading/state.ts";
import { nextStep } from "../../../shared/util/shell.ts";
import { chartPodsIn } from "../catalog/own-manifests.ts";
import { advice } from "../../../shared/util/message.ts";

/** A caller that comes up finds its add-on asleep until the next pass, so that pass must come at once. */
export async function checkWatcher(
  client: Client,
  { features, policies }: Configuration,
  stack?: StackDiagnosis,
): Promise<CheckResult[]> {
  const follower = [...policies, ...features].find(({ spec }) => spec.followCallers);
  if (!follower) return [];
  if (stack?.watches) return [ok("the function watch starts a pass as soon as a caller comes up")];
  const pods = await chartPodsIn(client);
  if (pods.some((one) => countOf(one) > 0)) return [ok("the chart's pod starts a pass as soon as a caller comes up")];
  const late = `${follower.id} follows callers, and ${stack ? "nothing watches the cluster" : "no watcher was found in the cluster"}, so a wake may be minutes late`;
  return [
    stack?.isOfFleet
      ? warning(late, "a fleet has no watcher, so install the Helm chart in this cluster")
      : stack
        ? warning(late, nextStep("housekeeper", "deploy", "--cluster", stack.cluster, "--watch"))
        : warning(
            late,
            advice`deploy the functions with --watch, or install the Helm chart; ${nextStep("housekeeper", "doctor", "--eks", "NAME")} sees a stack's watcher`,
          ),
  ];
}
