// CloudWatch's JSON filter patterns, by its documented rules. It shares no code with what writes our pattern,
// and refuses whatever syntax the documents do not promise.

const TOKEN = /\s*(\$(?:\.\w+)+|"[^"\\]*"|%[^%]*%|\d+|NOT EXISTS|&&|\|\||!=|<=|>=|[=<>(){}])/y;
const ALLOWED_IN_REGEX = /^[\w:#=@/;,^$?[\]{}|\\*+.-]+$/;

type Test = (event: unknown) => boolean;

export function compilePattern(pattern: string): (line: string) => boolean {
  if (pattern.length > 1024) throw new Error("longer than 1,024 characters");
  const tokens = tokenize(pattern);
  if (tokens.filter((token) => token.startsWith("%")).length > 2) throw new Error("more than two regular expressions");

  const take = (token: string) => tokens[0] === token && tokens.shift() !== undefined;
  const need = (token: string) => {
    if (!take(token)) throw new Error(`expected ${token} before ${tokens[0]}`);
  };
  const joined = (operator: string, part: () => Test) => {
    const parts = [part()];
    while (take(operator)) parts.push(part());
    return parts;
  };
  const either = (): Test => {
    const parts = joined("||", both);
    return (event) => parts.some((part) => part(event));
  };
  const both = (): Test => {
    const parts = joined("&&", single);
    return (event) => parts.every((part) => part(event));
  };
  const single = (): Test => {
    if (take("(")) {
      const inner = either();
      need(")");
      return inner;
    }
    const keys = tokens.shift()!.split(".");
    if (keys.shift() !== "$") throw new Error("expected a selector");
    const select = (event: any) => keys.reduce((value, key) => value?.[key], event);
    if (take("NOT EXISTS")) return (event) => select(event) === undefined;
    const holds = comparison(tokens.shift()!, tokens.shift()!);
    // A missing field, an object and an array fail every comparison, `!=` too.
    return (event) => ["string", "number"].includes(typeof select(event)) && holds(select(event));
  };

  need("{");
  const test = either();
  need("}");
  return (line) => {
    try {
      return test(JSON.parse(line));
    } catch {
      return false;
    }
  };
}

function tokenize(pattern: string) {
  const tokens: string[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < pattern.length;) {
    const rest = pattern.slice(TOKEN.lastIndex);
    const token = TOKEN.exec(pattern)?.[1];
    if (!token) throw new Error(`cannot read ${rest}`);
    tokens.push(token);
  }
  return tokens;
}

function comparison(operator: string, operand: string): (value: any) => boolean {
  if (operator === "<" && /^\d+$/.test(operand)) return (value) => typeof value === "number" && value < Number(operand);
  if (!["=", "!="].includes(operator)) throw new Error(`cannot compare with ${operator} ${operand}`);

  const text = operand.slice(1, -1);
  if (operand.startsWith("%") && !ALLOWED_IN_REGEX.test(text)) throw new Error(`not allowed in a regex: ${text}`);
  const wildcards = text.replaceAll(/[^\w*]/g, "\\$&").replaceAll(/^\*|\*$/g, ".*");
  const regex = new RegExp(operand.startsWith("%") ? text : `^${wildcards}$`);
  return (value) => regex.test(String(value)) === (operator === "=");
}
