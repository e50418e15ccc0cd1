import type { Command } from "commander";
import { examples, filesOption, offlineCatalogOption } from "../session/options.ts";
import { mermaid } from "../output/mermaid.ts";
import { previewFor, type PreviewOptions } from "../operations/inspect/preview.ts";
import { Session } from "../session/session.ts";

export function register(program: Command): void {
  program
    .command("graph")
    .description("Draw definitions, features and objects as a Mermaid diagram")
    .addOption(filesOption())
    .addOption(offlineCatalogOption())
    .addHelpText("after", examples("graph", "graph -f apis/ -o markdown"))
    .action(async (options: PreviewOptions, command: Command) => {
      const session = new Session(command);
      const { decision, report } = await previewFor(session, options);
      const diagram = mermaid(decision);
      const { output } = session.options;
      const text = output === "markdown" ? `\`\`\`mermaid\n${diagram}\n\`\`\`` : diagram;
      session.finishWithDocument(output === "json" ? session.json({ ...report, diagram }) : text, report);
    });
}
