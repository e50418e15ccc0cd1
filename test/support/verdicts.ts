// What a pass would do with a listed workload once its grace period is over, with no server.
import { emptyReader, overlayReader } from "../../cli/operations/files/overlay-reader.ts";
import { served, sleeper } from "../../dev/harness/add-ons.ts";
import { preview } from "../../shared/engine/index.ts";
import { NOW, settingsOf } from "./snapshots.ts";

export function previewOf(objects, settings = {}) {
  return preview(overlayReader(emptyReader(NOW), [settingsOf(settings), ...objects]), { looksAhead: true });
}

/** `used`, `sleeps`, the reason of a hold, or its possible callers as `Reason name`. */
export async function fateOf(workload, others = [], { spec = {}, settings = {} } = {}) {
  const { report } = await previewOf([sleeper(workload, spec), ...served(workload), ...others], settings);
  const [{ demand, possibleCallers }] = report.features;
  const [{ action, reason } = {}] = report.changes;
  if (demand === "Needed") return "used";
  if (reason === "PossibleCallers") return possibleCallers.map((one) => `${one.reason} ${one.source.name}`).join();
  return action === "sleep" ? "sleeps" : reason;
}
