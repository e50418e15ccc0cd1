/**
 * Tries each way of getting a tool in turn. When none works, the error says why each failed and what to do.
 *
 * @template T
 * @param {string} tool
 * @param {Record<string, () => T | Promise<T>>} ways
 * @param {string} advice
 * @returns {Promise<T>}
 */
export async function firstThatWorks(tool, ways, advice) {
  const failures = [];
  for (const [name, way] of Object.entries(ways)) {
    try {
      return await way();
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
