/** A step that stands for every key or element. */
export const ANY = Symbol("any");
export type PathStep = string | typeof ANY;

const STEP = /(?:^|\.)?\[(\*|"(?:[^"\\]|\\["\\])*")\]|(?:^|\.)([^.[\]"\s]+)/y;

/** Reads `a.b["c.d"].*[*]`. Undefined if it is not such a path. */
export function parsePath(text: string): PathStep[] | undefined {
  if (text.startsWith(".") || text.startsWith("$.")) return undefined;
  const steps: PathStep[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < text.length;) {
    const [, bracketed, bare] = STEP.exec(text) ?? [];
    const step = bracketed ?? bare;
    // `x-kong-*` looks like a pattern, and as a plain key it would silently match nothing.
    if (step === undefined || (bare !== "*" && bare?.includes("*"))) return undefined;
    if (step === "*") steps.push(ANY);
    else steps.push(bare ?? step.slice(1, -1).replace(/\\(.)/g, "$1"));
  }
  return steps.length > 0 ? steps : undefined;
}

/** The keys of a path that names one field. */
export function parseFieldPath(text: string): string[] | undefined {
  const steps = parsePath(text);
  return steps?.every((step) => step !== ANY) ? steps : undefined;
}

export function formatPath(steps: readonly PropertyKey[]): string {
  const text = steps.map((step) => {
    if (typeof step !== "string") return `[${String(step)}]`;
    return /^[^.[\]"\s]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  });
  return text.join("").replace(/^\./, "");
}
