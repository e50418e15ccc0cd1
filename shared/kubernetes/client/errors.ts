import { asObject, getIn, objectsIn, type JsonObject } from "../../util/json.ts";
import { clip, clipMiddle } from "../../util/text.ts";

const MAX_MESSAGE_LENGTH = 600;
const MAX_CAUSE_LENGTH = 160;

/** The server answered, and said no. */
export class ApiError extends Error {
  readonly status: number;
  /** Empty unless the answer is a Kubernetes `Status`, which a proxy's error page is not. */
  readonly reason: string;
  /** The fields that a 422 blames. */
  readonly fields: string[];

  constructor(status: number, text: string) {
    const body = parseStatus(text);
    const causes = objectsIn(getIn(body, ["details", "causes"]));
    const message = typeof body.message === "string" ? shortened(body.message, causes) : clip(text.trim(), 120);
    super(`${message || "no explanation"} (HTTP ${status})`);
    this.status = status;
    this.reason = typeof body.reason === "string" ? body.reason : "";
    this.fields = causes.map((cause) => String(cause.field));
  }
}

/** The server quotes each invalid value whole, which may be a pod template, before it says what is wrong with it. */
function shortened(message: string, causes: readonly JsonObject[]): string {
  const long = causes.map((cause) => String(cause.message)).filter((cause) => cause.length > MAX_CAUSE_LENGTH);
  const text = long.reduce((whole, cause) => whole.replace(cause, () => clipMiddle(cause, MAX_CAUSE_LENGTH)), message);
  return clipMiddle(text, MAX_MESSAGE_LENGTH);
}

/** No complete answer came. A write may still have taken effect. */
export class UnreachableError extends Error {}

/** The answer was longer than the request allowed, and was dropped. */
export class TooLargeError extends Error {}

function parseStatus(text: string): Record<string, unknown> {
  try {
    const body = asObject(JSON.parse(text));
    return body.kind === "Status" ? body : {};
  } catch {
    return {};
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** Only a NotFound status from the API server confirms absence. A proxy's 404 does not. */
export function isNotFound(error: unknown): boolean {
  return hasStatus(error, 404) && error.reason === "NotFound";
}

/** Whether the object has changed since it was read. A webhook may also answer 409, and trying again does not help then. */
export function isConflict(error: unknown): boolean {
  return (
    hasStatus(error, 409) &&
    ["Conflict", "AlreadyExists"].includes(error.reason) &&
    !error.message.startsWith("admission webhook")
  );
}

export function isRefusedByRbac(error: unknown): error is ApiError {
  return hasStatus(error, 403) && / cannot \w+ resource /.test(error.message);
}

export function isInTerminatingNamespace(error: unknown): boolean {
  return (
    hasStatus(error, 403, 404) && /because it is being terminated|^namespaces "[^"]*" not found/.test(error.message)
  );
}
