import { CLUSTER_REF } from "../../../shared/api/report.ts";
import { eachContext } from "../../access/each-context.ts";
import { scan, type Scan, type ScanOptions } from "./scan.ts";
import { trafficMeterFor, type PrometheusOptions } from "../../../shared/aws/traffic-meter.ts";
import { describeNotice } from "../../../shared/api/describe.ts";
import type { Message } from "../../../shared/util/message.ts";

export interface ScanOfContexts extends Pick<Scan, "prices"> {
  clusters: ({ cluster: string } & Omit<Scan, "prices" | "savings"> & Partial<Pick<Scan, "savings">>)[];
  /** Those of all the clusters, each with its context as the subject. */
  problems: { subject: string; message: Message }[];
}

export async function scanContexts(
  kubeconfig: string | undefined,
  options: ScanOptions & PrometheusOptions & { signal?: AbortSignal },
): Promise<ScanOfContexts> {
  const visited = await eachContext(kubeconfig, options, (client, cluster) =>
    scan(client, { ...options, meter: trafficMeterFor(options, client, { cluster }), onProgress() {} }),
  );
  const clusters = visited.map((one): ScanOfContexts["clusters"][number] => {
    const cluster = one.context;
    if ("result" in one) {
      const { candidates, savings, problems, warnings } = one.result;
      return { cluster, candidates, savings, problems, warnings };
    }
    return {
      cluster,
      candidates: [],
      warnings: [],
      problems: [{ subject: CLUSTER_REF, reason: "ClusterUnreachable", message: one.failure }],
    };
  });
  const problems = clusters.flatMap(({ cluster, problems: its }) =>
    its.map((problem) => ({ subject: cluster, message: describeNotice(problem) })),
  );
  return { clusters, prices: options.prices, problems };
}
