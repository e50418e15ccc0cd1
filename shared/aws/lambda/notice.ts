import { LABEL } from "../../api/names.ts";
import { REMOVING, type Change } from "../../api/report.ts";
import { groupBy } from "../../util/collections.ts";
import { describeRef } from "../../kubernetes/objects/object.ts";
import { clip } from "../../util/text.ts";
import { advice, bare } from "../../util/message.ts";
import { nextStep } from "../../util/shell.ts";

export interface RemovalNotice {
  subject: string;
  message: string;
}

/** Keeps the longest notice far below SNS's 256 KB. */
const MAX_LISTED = 200;
const MAX_CAUSES = 5;
const MAX_SUBJECT_LENGTH = 99;

/** One notice for all that a pass marked or removed, and for the marks that nobody has announced yet. */
export function removalNotice(cluster: string, region: string, changes: readonly Change[]): RemovalNotice | undefined {
  const done = changes.filter(
    ({ action, outcome }) => outcome === "done" && (action === "mark" || REMOVING.includes(action)),
  );
  if (done.length === 0) return undefined;

  const paragraphs = [...groupBy(done.slice(0, MAX_LISTED), headingOf)].map(([heading, group]) =>
    [heading, ...group.map(({ object }) => `  ${describeRef(object)}`), ...causesOf(group)].map(asOneLine).join("\n"),
  );
  if (done.length > MAX_LISTED) paragraphs.push(`And ${done.length - MAX_LISTED} more objects.`);
  const marked = done.filter(({ action }) => action === "mark");
  if (marked.some(({ policy }) => !policy)) {
    const enable = nextStep("housekeeper", "enable", "FEATURE", "--eks", cluster, "--region", region);
    paragraphs.push(bare(advice`To keep an unused feature, run ${enable} before its time is up.`));
  }
  if (marked.some(({ policy }) => policy))
    paragraphs.push(`To keep a workload awake under a policy, give it or its namespace the label ${LABEL.keep}=true.`);

  return { subject: subjectOf(cluster, done), message: [`In the cluster ${cluster}:`, ...paragraphs].join("\n\n") };
}

/** SNS takes only a short subject, so it names no feature. What happened and the cluster's name give way last. */
function subjectOf(cluster: string, done: readonly Change[]): string {
  const byVerb = groupBy(done, ({ action }) =>
    action === "mark" ? "marked" : action === "sleep" ? "scaled down" : "removed",
  );
  const counts = [...byVerb].map(([verb, group]) => {
    const count = new Set(group.map(({ feature }) => feature)).size;
    return `${verb} ${count} ${count === 1 ? "feature" : "features"}`;
  });
  const [full, brief] = [`Housekeeper ${counts.join(" and ")} in `, `Housekeeper ${[...byVerb.keys()].join(", ")} in `];
  // A fleet gives an ARN, which ends with the name.
  const name = cluster.slice(cluster.lastIndexOf("/") + 1);
  const fitting = [full + cluster, full + name, brief + name].find(({ length }) => length <= MAX_SUBJECT_LENGTH);
  // Long names often differ only at their ends.
  const half = Math.floor((MAX_SUBJECT_LENGTH - brief.length - "...".length) / 2);
  return fitting ?? `${brief}${name.slice(0, half)}...${name.slice(-half)}`;
}

function headingOf({ action, feature, reason, removeAt, sleeps }: Change): string {
  if (action === "delete") return `Removed from ${feature} (${reason}):`;
  if (action === "sleep") return `Scaled to zero in ${feature} (${reason}):`;
  if (sleeps)
    return `Marked for sleep in ${feature} (${reason})${removeAt ? `, to be scaled to zero after ${removeAt}` : ""}:`;
  return `Marked for removal from ${feature} (${reason})${removeAt ? `, to go after ${removeAt}` : ""}:`;
}

/** Who last needed them, and until when. */
function causesOf(changes: readonly Change[]): string[] {
  return [...new Set(changes.flatMap(({ message }) => (message ? `  (${bare(message)})` : [])))].slice(0, MAX_CAUSES);
}

/** A name from a user cannot start a line of its own. */
function asOneLine(text: string): string {
  return clip(text.replaceAll(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, " "), 400);
}
