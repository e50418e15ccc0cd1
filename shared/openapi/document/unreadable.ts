/** Why a text cannot be read. The reason never quotes the text, which may hold secrets. */
export interface TextProblem {
  reason: string;
  line?: number;
}

export function describeTextProblem({ reason, line }: TextProblem): string {
  return line === undefined ? reason : `line ${line}: ${reason}`;
}

export class UnreadableError extends Error {
  readonly problem: TextProblem;

  constructor(reason: string, line?: number) {
    const problem = line === undefined ? { reason } : { reason, line };
    super(describeTextProblem(problem));
    this.problem = problem;
  }
}
