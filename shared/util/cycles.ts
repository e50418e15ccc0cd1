/**
 * Gives each vertex that can be reached a representative, which it shares with all that are in a cycle with it. This is
 * Kosaraju's algorithm without recursion, so a long chain cannot overflow the stack.
 */
export function stronglyConnected<T>(starts: Iterable<T>, next: (vertex: T) => readonly T[]): Map<T, T> {
  const [finished, seen, before] = [new Array<T>(), new Set<T>(), new Map<T, T[]>()];
  const stack = [...starts].map((vertex) => ({ vertex, isDone: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { vertex, isDone } = top;
    if (isDone) finished.push(vertex);
    if (seen.has(vertex)) continue;
    seen.add(vertex);
    stack.push({ vertex, isDone: true });
    for (const other of next(vertex)) {
      if (!before.get(other)?.push(vertex)) before.set(other, [vertex]);
      stack.push({ vertex: other, isDone: false });
    }
  }

  const representatives = new Map<T, T>();
  for (const first of finished.toReversed()) {
    const members = [first];
    for (const member of members) {
      if (representatives.has(member)) continue;
      representatives.set(member, first);
      for (const other of before.get(member) ?? []) members.push(other);
    }
  }
  return representatives;
}
