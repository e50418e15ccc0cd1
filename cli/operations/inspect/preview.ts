import { contentsOf, type Contents } from "../files/contents.ts";
import { readUserFiles } from "../files/read.ts";
import { type Session } from "../../session/session.ts";
import { interruption, UsageError } from "../../process/exit.ts";
import { preview, type Preview } from "../../../shared/engine/index.ts";
import { diffOfApply } from "./diff.ts";
import { thisRelease } from "../../../infra/catalog/index.ts";
import { checkChoices, NO_CHOICES } from "../catalog/choices.ts";
import { previewOffline } from "../files/offline.ts";
import { locate } from "../files/locate.ts";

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
export async function previewFor(session: Session, options: PreviewOptions, read?: Contents): Promise<Preview> {
  const { file, catalog } = options;
  const diff = options.diff ? diffOfApply : undefined;
  if (!file) {
    if (catalog) throw new UsageError("--catalog goes with -f; a cluster has the catalogs that `install` gave it");
    const live = await preview(await session.connect(), { diff, meter: session.manual.meter });
    interruption.signal.throwIfAborted();
    return live;
  }
  session.progress.update("Reading the files");
  const release = thisRelease();
  checkChoices(release, { ...NO_CHOICES, catalogs: catalog ?? [] });
  const contents = read ?? (await readContents(file, options.namespace));
  const { decision, report } = await previewOffline(contents, release, catalog, { diff });
  return { decision, report: locate(report, contents) };
}
