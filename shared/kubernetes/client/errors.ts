import { clip } from "../../util/text.ts";
import { asObject, getIn, objectsIn } from "../../util/json.ts";

/** The server answered, and said no. */
export class ApiError extends Error {
  readonly status: number;
  /** Empty unless the answer is a Kubernetes `Status`, which a proxy's error page is not. */
  readonly reason: string;
  /** The fields that a 422 blames. */
  readonly fields: string[];

  constructor(status: number, text: string) {
    const body = parseStatus(text);
    const message = typeof body.message === "string" ? body.message : text.trim() || "no explanation";
    super(`${clip(message, body.message ? 600 : 120)} (HTTP ${status})`);
    this.status = status;
    this.reason = typeof body.reason === "string" ? body.reason : "";
    this.fields = objectsIn(getIn(body, ["details", "causes"])).map((cause) => String(cause.field));
  }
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

export function isRefusedByRbac(error: unknown): error is ApiError {
  return hasStatus(error, 403) && / cannot \w+ resource /.test(error.message);
}
