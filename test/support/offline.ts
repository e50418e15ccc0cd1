import { contentsOf } from "../../cli/operations/files/contents.ts";
import { locate } from "../../cli/operations/files/locate.ts";
import { previewOffline } from "../../cli/operations/files/offline.ts";
import { readUserFiles } from "../../cli/operations/files/read.ts";
import { thisRelease } from "../../infra/catalog/index.ts";
import { folderWith } from "../../dev/harness/cli.ts";
import { jsonClone } from "../../shared/util/json.ts";

const release = thisRelease();

/** What `plan -f` makes of these paths, without starting a process. */
export async function planPaths(paths, catalogs) {
  const contents = contentsOf(await readUserFiles(paths));
  const { report, decision } = await previewOffline(contents, release, catalogs);
  return { ...jsonClone(locate(report, contents)), decision };
}

export function planFiles(files, catalogs) {
  return planPaths([folderWith(files)], catalogs);
}
