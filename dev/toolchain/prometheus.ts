import { debianPrograms } from "./debian.ts";
import { firstThatWorks } from "./fallbacks.js";
import { findProgram, pathDirectories } from "./programs.js";

export interface PrometheusPrograms {
  prometheus: string;
  promtool: string;
}

/** conda-forge's build has no `promtool`, which writes history and checks rules. */
export function findPrometheus(): Promise<PrometheusPrograms> {
  return firstThatWorks(
    "Prometheus",
    {
      PATH: () => programsIn(pathDirectories()),
      "Debian 12": async () => programsIn([await debianPrograms(["prometheus"])]),
      "Debian 13": async () => programsIn([await debianPrograms(["prometheus", "promtool"])]),
    },
    "Put prometheus and promtool on PATH.",
  );
}

/** Debian's trixie has Prometheus 2.53, and sid has 3. */
export async function prometheusOf(suite: string): Promise<PrometheusPrograms> {
  return programsIn([await debianPrograms(["prometheus", "promtool"], suite)]);
}

function programsIn(directories: string[]): PrometheusPrograms {
  const [prometheus, promtool] = ["prometheus", "promtool"].map((name) => findProgram(name, directories));
  if (!prometheus || !promtool) throw new Error("prometheus or promtool is not there");
  return { prometheus, promtool };
}
