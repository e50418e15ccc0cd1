import type { Command } from "commander";
import { examples, offlineCatalogOption } from "../session/options.ts";
import { previewFor } from "../operations/inspect/preview.ts";
import { Session } from "../session/session.ts";
import { linesBlock } from "../output/view.ts";
import { noticeBlocks } from "../output/views/notices.ts";
import { counted } from "../../shared/util/text.ts";
import { withUnknownNamesFailing } from "../operations/inspect/unknown-names.ts";

export function register(program: Command): void {
  program
    .command("validate")
    .description("Check features, policies, settings and definitions, with no cluster")
    .argument("<path...>", "files or folders; - is standard input")
    .addOption(offlineCatalogOption())
    .addHelpText("after", examples("validate apis/", "validate features/ apis/ --catalog kusk"))
    .action(async (file: string[], { catalog }: { catalog?: string[] }, command: Command) => {
      const session = new Session(command);
      const report = withUnknownNamesFailing((await previewFor(session, { file, catalog })).report);
      const { problems, warnings } = report;
      const totals = `${counted(problems.length, "problem")}, ${counted(warnings.length, "warning")}.`;
      session.finish({ ...report, changes: [] }, () => ({
        title: "Housekeeper",
        blocks: [...noticeBlocks(report), linesBlock([totals])],
      }));
    });
}
