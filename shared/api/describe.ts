import type { Need, PossibleCaller, Subject } from "./report.ts";
import { describeRef, type ObjectRef } from "../kubernetes/objects/object.ts";
import { toSeconds } from "../util/duration.ts";
import { advice, bare, type Message } from "../util/message.ts";

/** The parts of a report, in words. */

export function describeSubject(subject: Subject): string {
  if (!("kind" in subject)) return subject.file;
  const object = subject.name ? describeRef(subject) : describeKind(subject);
  return subject.file ? `${object} (${subject.file})` : object;
}

export function describeNotice({ subject, message }: { subject: Subject; message: Message }): Message {
  return advice`${describeSubject(subject)}: ${message}`;
}

/** For sorting notices, and telling them apart. */
export function noticeKey(notice: Parameters<typeof describeNotice>[0]): string {
  return bare(describeNotice(notice));
}

function describeKind({ group, kind, namespace }: ObjectRef): string {
  return `${kind}${group ? `.${group}` : ""}${namespace ? ` in ${namespace}` : ""}`;
}

export function describeNeed({ source, key, at, field }: Need): string {
  return `${describeSubject(source)}${key ? ` key ${key}` : ""} (${field ? `${at}, ${field}` : at})`;
}

export function describePossibleCallers([first, ...others]: readonly PossibleCaller[]): string {
  const more = others.length > 0 ? " and others" : "";
  return first ? `it may be in use through ${describeRef(first.source)} (${first.message})${more}` : "";
}

/** Rule 12's hold. Its message is the one place that names the way to allow the loss. */
export function describeLoss(cause: string): string {
  return `a sleep would lose data: ${cause}; give it a persistent volume or set it up as a cache, or allow the loss with ephemeralData: Discard`;
}

export function describeLastNeed(needs: readonly Need[], until: string): string {
  const by = needs[0] ? ` by ${describeNeed(needs[0])}${needs.length > 1 ? " and others" : ""}` : "";
  return `last needed${by} until ${until}`;
}

export function describeUnchanged(changedAt: string): string {
  return `nobody has changed its namespace's workloads since ${toSeconds(changedAt)}`;
}

export function describeCronJobs([first, ...others]: readonly ObjectRef[]): string {
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  return `only a schedule keeps it awake, so it would sleep if ${first && describeRef(first)}${more} were suspended`;
}
