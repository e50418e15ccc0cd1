/**
 * Tries each source of a tool in turn. When none works, the error says why each failed and what to do.
 *
 * @template T
 * @param {string} tool
 * @param {Record<string, () => T | Promise<T>>} fallbacks
 * @param {string} advice
 * @returns {Promise<T>}
 */
export async function firstThatWorks(tool, fallbacks, advice) {
  const failures = [];
  for (const [name, fallback] of Object.entries(fallbacks)) {
    try {
      return await fallback();
    } catch (error) {
      failures.push(`  ${name}: ${describeError(error)}`);
    }
  }
  throw new Error([`Could not get ${tool}.`, ...failures, advice].join("\n"));
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function describeError(error) {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? `${error.message}: ${describeError(error.cause)}` : error.message;
}
