import { InvalidArgumentError, type Command } from "commander";
import { keepHeapSmall } from "../process/heap.ts";
import { Session } from "../session/session.ts";
import { interruption, lifetime } from "../process/exit.ts";
import { runPass } from "../../shared/engine/index.ts";
import { examples, withPrometheusOptions } from "../session/options.ts";
import { isFinished } from "../../shared/api/health.ts";
import type { Report } from "../../shared/api/report.ts";
import { watchCluster } from "../../shared/engine/watch/index.ts";
import { toSeconds } from "../../shared/util/duration.ts";
import type { ListenAddress } from "../operations/watch/endpoints.ts";
import { SourceCache } from "../../shared/reading/source-cache.ts";
import { messageOf } from "../../shared/util/errors.ts";

/** As often as the stack's schedule. It finds what no watch covers, such as a right that was granted. */
const RESYNC_MS = 300_000;

export function register(program: Command): void {
  withPrometheusOptions(program.command("watch"))
    .description("Run a pass whenever something relevant changes, until it is stopped")
    .option("--listen <host:port>", "serve /metrics, /healthz and /readyz there", listenArgument)
    .option("--upgrade-crds", "first bring the Helm chart's CRDs up to this release, which Helm does not do")
    .addHelpText("after", examples("watch", "watch -o json", "watch --listen 127.0.0.1:8080"))
    .action(async ({ listen, upgradeCrds }: { listen?: ListenAddress; upgradeCrds?: boolean }, command: Command) => {
      keepHeapSmall();
      const session = new Session(command);
      const client = await session.connect();
      session.progress.stop();
      const endpoints =
        listen && (await (await import("../operations/watch/endpoints.ts")).serveEndpoints(client, listen));
      lifetime.endsBySignal = true;
      // The older CRDs keep unknown fields, so passes work with them too.
      if (upgradeCrds)
        await (await import("../operations/install/chart-crds.ts")).upgradeChartCrds(client).catch((error: unknown) => {
          session.warn(`the CRDs could not be upgraded: ${messageOf(error)}`);
        });
      const options = { ...session.manual, onProgress: undefined, onWait: undefined, sourceCache: new SourceCache() };
      const newsIn = newsFinder();

      await watchCluster(client, {
        signal: interruption.signal,
        resyncMs: RESYNC_MS,
        onTrouble: (message) => session.warn(message),
        async wake(cause, changed, hint) {
          const started = performance.now();
          const result = await runPass(client, { ...options, ...hint, whenBusy: "requeue", hurry: changed });
          endpoints?.note(result, (performance.now() - started) / 1000);
          const news = newsIn(result.report);
          if (news) session.log(`${toSeconds(new Date(client.now()).toISOString())} ${cause}`, news, result.report);
          return isFinished(result.report);
        },
      }).finally(() => endpoints?.close());
    });
}

/** A lasting problem is printed once, and a pass that changed nothing not at all. */
function newsFinder(): (report: Report) => Report | undefined {
  let told: string | undefined;
  return (report) => {
    const before = told;
    told = JSON.stringify([report.problems, report.warnings]);
    const changes = report.changes.filter(({ outcome }) => outcome !== "held");
    // A pass that was stopped has notices that mean nothing, but what it did must be told.
    const isNews = interruption.signal.aborted
      ? changes.some(({ outcome }) => outcome === "done")
      : before !== told || changes.length > 0;
    const changed = new Set(changes.map(({ feature }) => feature));
    const features = report.features.filter(({ name }) => before === undefined || changed.has(name));
    return isNews ? { ...report, features, changes } : undefined;
  };
}

function listenArgument(text: string): ListenAddress {
  const [, bracketed, host = bracketed, port] = /^(?:\[([^\]]+)\]|([^:]+))?:(\d{1,5})$/.exec(text) ?? [];
  if (Number(port) >= 1 && Number(port) <= 65_535) return { host, port: Number(port) };
  throw new InvalidArgumentError("It must be HOST:PORT, or :PORT for every interface.");
}
