import { callers } from "./callers.ts";
import { failedReads } from "./failed-reads.ts";
import { keda } from "./keda.ts";
import { owners } from "./owners.ts";
import { rules } from "./rules.ts";
import { silentAskers } from "./silent-askers.ts";
import type { Source } from "./source.ts";
import { traffic } from "./traffic.ts";
import { workloads } from "./workloads.ts";
import { applications } from "./applications.ts";

/** Every command and every pass judges by this list. Where two sources say the same, the first one's words are used. */
export const SOURCES: Source[] = [
  rules,
  callers,
  failedReads,
  owners,
  silentAskers,
  workloads,
  applications,
  traffic,
  keda,
];
