import { contentsOf, type Contents } from "./operations/files/contents.ts";
import { readUserFiles } from "./operations/files/read.ts";
import { interruption, type Session } from "./session.ts";
import { decide, type Decision } from "../shared/engine/plan/decide.ts";
import type { Report } from "../shared/api/report.ts";
import { UsageError } from "./errors.ts";
import { observeCluster } from "../shared/engine/observe/observe.ts";
import { previewOf } from "./operations/preview-report.ts";
import { thisRelease } from "../infra/catalog/index.ts";
import { checkChoices, NO_CHOICES } from "./operations/install/choices.ts";
import { decideOffline } from "./operations/files/offline.ts";
import { locate } from "./operations/files/locate.ts";

export interface PreviewOptions {
  file?: string[];
  catalog?: string[];
  diff?: boolean;
  namespace?: string;
}

export async function readContents(paths: readonly string[] = [], namespace?: string): Promise<Contents> {
  return contentsOf(await readUserFiles(paths), namespace);
}

/** What a pass would decide: in the cluster, or with `file` in an empty one that holds just those files. */
export async function preview(
  session: Session,
  options: PreviewOptions,
): Promise<{ decision: Decision; report: Report }> {
  const { file, catalog, diff } = options;
  if (!file) {
    if (catalog) throw new UsageError("--catalog goes with -f; a cluster has the catalogs that `install` gave it");
    const snapshot = await observeCluster(await session.connect());
    interruption.signal.throwIfAborted();
    const decision = decide(snapshot, { dryRun: true });
    return { decision, report: previewOf(decision, diff) };
  }
  session.progress.update("Reading the files");
  const release = thisRelease();
  checkChoices(release, { ...NO_CHOICES, catalogs: catalog ?? [] });
  const contents = await readContents(file, options.namespace);
  const decision = await decideOffline(contents, release, catalog);
  return { decision, report: locate(previewOf(decision, diff), contents) };
}
