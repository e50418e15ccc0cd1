import { emptyReport, type Action, type Change, type Report } from "../../shared/api/report.ts";
import { refOf, type KubeObject } from "../../shared/kubernetes/objects/object.ts";
import { explainToPerson } from "../process/exit.ts";
import { advice, bare, type Message } from "../../shared/util/message.ts";

type Details = Partial<Pick<Change, "feature" | "message" | "diff" | "reason">>;

/** The report of a command that a person gave, filled in as it goes. In a preview it runs no write. */
export class ChangeSet {
  readonly report: Report & { notes: Message[] };

  constructor(dryRun: boolean) {
    this.report = { ...emptyReport(dryRun), notes: [] };
  }

  get failed(): boolean {
    return this.report.problems.length > 0;
  }

  /** False if the write failed. */
  async write(
    action: Action,
    object: KubeObject,
    write: () => Promise<unknown>,
    details: Details = {},
  ): Promise<boolean> {
    const change = this.#add(object, { action, outcome: "planned", reason: "Requested", ...details });
    if (this.report.dryRun) return true;
    try {
      await write();
      change.outcome = "done";
    } catch (error) {
      change.outcome = "failed";
      change.message = advice`${action} failed: ${explainToPerson(error)}`;
      this.report.problems.push({ subject: change.object, reason: "WriteFailed", message: change.message });
    }
    return change.outcome === "done";
  }

  keep(object: KubeObject, message: Message, details: Details = {}): void {
    this.#add(object, { action: "keep", outcome: "held", reason: "Kept", message, ...details });
  }

  #add(object: KubeObject, fields: Details & Pick<Change, "action" | "outcome" | "reason">): Change {
    const change = { feature: "", ...fields, object: refOf(object) };
    this.report.changes.push(change);
    return change;
  }

  refuse(object: KubeObject, message: Message): void {
    this.report.problems.push({ subject: refOf(object), reason: "Refused", message });
  }

  note(text: Message): void {
    if (!this.report.notes.some((note) => bare(note) === bare(text))) this.report.notes.push(text);
  }
}
