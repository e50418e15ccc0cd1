import { contentsOf } from "../../cli/operations/files/contents.ts";
import { locate } from "../../cli/operations/files/locate.ts";
import { decideOffline } from "../../cli/operations/files/offline.ts";
import { readUserFiles } from "../../cli/operations/files/read.ts";
import { previewOf } from "../../cli/operations/preview-report.ts";
import { thisRelease } from "../../infra/catalog/index.ts";
import { folderWith } from "./cli.ts";

const release = thisRelease();

/** What `plan -f` makes of these paths, without starting a process. */
export async function planPaths(paths, catalogs) {
  const contents = contentsOf(await readUserFiles(paths));
  const decision = await decideOffline(contents, release, catalogs);
  return { ...locate(previewOf(decision), contents), decision };
}

export function planFiles(files, catalogs) {
  return planPaths([folderWith(files)], catalogs);
}
