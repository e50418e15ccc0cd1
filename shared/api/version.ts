import type { Report } from "./report.ts";

/** This release. The functions are deployed without package.json, so a test holds the two together. */
export const VERSION = "0.4.0";

/** A result as it is published: with where, by which release and when it was made, and without its notices' positions. */
export function stamped<Result extends object>(
  result: Result,
  cluster?: string,
  now?: number,
): Result & Pick<Report, "cluster" | "version" | "at"> {
  const { problems, warnings }: Partial<Report> = result;
  const notices = {
    ...(problems && { problems: problems.map(({ positions: _positions, ...problem }) => problem) }),
    ...(warnings && { warnings: warnings.map(({ positions: _positions, ...warning }) => warning) }),
  };
  return {
    ...result,
    ...notices,
    ...(cluster && { cluster }),
    version: VERSION,
    ...(now && { at: new Date(now).toISOString() }),
  };
}
