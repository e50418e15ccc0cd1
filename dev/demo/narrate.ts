import { readFileSync } from "node:fs";
import { join } from "node:path";
import { coloursFor } from "../../cli/output/terminal.ts";
import { VERBS } from "../../cli/output/wording.ts";
import { PACKAGE_ROOT } from "../../infra/build/package-root.js";
import type { Report } from "../../shared/api/report.ts";
import { describeRef } from "../../shared/kubernetes/objects/object.ts";

const colours = coloursFor(process.stdout);

export function tell(title: string): void {
  console.log(`\n${colours.bold(title)}`);
}

export function say(sentence: string): void {
  console.log(`  ${sentence}`);
}

export function show(text: string): void {
  if (text) console.log(colours.dim(text.trimEnd().replace(/^(?=.)/gm, "      ")));
}

/** Shows what a pass has done, and gives the same as `action Kind/name`. */
export function showChanges({ changes }: Report, actions = ["create", "mark", "delete"]): string[] {
  const done = changes.filter(({ outcome, action }) => outcome === "done" && actions.includes(action));
  show(
    done.map(({ action, object }) => `${VERBS[action].sign} ${VERBS[action].done} ${describeRef(object)}`).join("\n"),
  );
  return done.map(({ action, object }) => `${action} ${object.kind}/${object.name}`);
}

/** The stories use namespaces of their own, so that the manual's examples are still new to the cluster afterwards. */
export function example(path: string): string {
  const text = readFileSync(join(PACKAGE_ROOT, "docs/examples", path), "utf8");
  return text.replace(/(?<=(name|namespace): )shop\b/g, "store").replaceAll("pr-42", "pr-7");
}
