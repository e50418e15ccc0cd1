// A lint rule that keeps users' text from becoming part of a command that a person pastes into a shell.

/** A command that begins a text, a code span or a clause, and has not ended where the text is cut. */
const OPEN_COMMAND = /(?:^ *|\\?`|[:|] |\b[Rr]un |\bthen )(?:housekeeper|kubectl|aws|helm|flux) [^`;,]*$/;

/** @typedef {{ type: string, [field: string]: any }} Node */

/** @param {{ report(problem: { node: Node, message: string }): void }} context */
function quoted(context) {
  /** @type {(node: Node, before: unknown) => void} */
  const check = (node, before) => {
    if (typeof before !== "string" || !OPEN_COMMAND.test(before)) return;
    context.report({ node, message: "Write this with nextStep(), from shared/util/shell.ts." });
  };
  return {
    /** @param {Node} node */
    TemplateLiteral(node) {
      for (const part of node.quasis.slice(0, -1)) check(node, part.value.raw);
    },
    /** @param {Node} node */
    BinaryExpression(node) {
      if (node.operator === "+") check(node, node.left.value);
    },
  };
}

export default { meta: { name: "commands" }, rules: { quoted: { create: quoted } } };
